"""The model classes."""

from nilmtk_attention_bitcn.networks.attention_bitcn import AttentionBiTCNNetwork
from nilmtk_attention_bitcn.plugin.disaggregator import NeuralDisaggregator


class AttentionBiTCN(NeuralDisaggregator):
    """The model of Shu et al. 2023."""

    MODEL_NAME = "Attention-bitcn"
    network = AttentionBiTCNNetwork()


class AttentionBiTCNNoAttention(NeuralDisaggregator):
    """The paper's "w/o Attention" ablation."""

    MODEL_NAME = "Attention-bitcn w/o attention"
    network = AttentionBiTCNNetwork(heads=0)


class AttentionBiTCNNoGeLU(NeuralDisaggregator):
    """The paper's "w/o GeLU" ablation."""

    MODEL_NAME = "Attention-bitcn w/o GeLU"
    network = AttentionBiTCNNetwork(activation="relu")


class AttentionBiTCNLite(NeuralDisaggregator):
    """For small devices: narrower, and with no attention."""

    MODEL_NAME = "Attention-bitcn Lite"
    network = AttentionBiTCNNetwork(filters=16, heads=0)
