"""Keras layers, and one small builder for each network."""

# A saved model names its network, which must have been imported to be found.
from nilmtk_attention_bitcn.networks import attention_bitcn, bitcn, fcn, lstm, seq2point

__all__ = ["attention_bitcn", "bitcn", "fcn", "lstm", "seq2point"]
