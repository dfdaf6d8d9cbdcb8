"""The `attention-bitcn` command."""
