"""Keras layers, and one small builder for each network."""

# A saved model names its network, which must have been imported to be found.
from nilmtk_attention_bitcn.networks.attention_bitcn import AttentionBiTCNNetwork

__all__ = ["AttentionBiTCNNetwork"]
