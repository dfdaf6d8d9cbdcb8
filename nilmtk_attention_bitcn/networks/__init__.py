"""Keras layers, and one small builder for each network."""

# A saved model names its network, which must have been imported to be found.
from nilmtk_attention_bitcn.networks.attention_bitcn import AttentionBiTCNNetwork
from nilmtk_attention_bitcn.networks.bitcn import BitcnNetwork
from nilmtk_attention_bitcn.networks.fcn import FCNNetwork
from nilmtk_attention_bitcn.networks.lstm import LSTMNetwork
from nilmtk_attention_bitcn.networks.scales import ScalesNetwork
from nilmtk_attention_bitcn.networks.seq2point import Seq2PointNetwork

__all__ = [
    "AttentionBiTCNNetwork",
    "BitcnNetwork",
    "FCNNetwork",
    "LSTMNetwork",
    "ScalesNetwork",
    "Seq2PointNetwork",
]
