"""The model classes. Each takes one dictionary of options, as `NeuralDisaggregator` says."""

from nilmtk.disaggregate import Disaggregator

from nilmtk_attention_bitcn.config import imported
from nilmtk_attention_bitcn.errors import InputError, suggestion
from nilmtk_attention_bitcn.networks.attention_bitcn import AttentionBiTCNNetwork
from nilmtk_attention_bitcn.networks.bitcn import BitcnNetwork
from nilmtk_attention_bitcn.networks.fcn import FCNNetwork
from nilmtk_attention_bitcn.networks.lstm import LSTMNetwork
from nilmtk_attention_bitcn.networks.seq2point import Seq2PointNetwork
from nilmtk_attention_bitcn.plugin.always_off import AlwaysOff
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


class BitcnNILM(NeuralDisaggregator):
    """The bidirectional dilated residual network of Jia et al. 2021."""

    MODEL_NAME = "BitcnNILM"
    network = BitcnNetwork()


class Seq2Point(NeuralDisaggregator):
    """The paper's "CNN (S2P)", of Zhang et al. 2018."""

    MODEL_NAME = "CNN (S2P)"
    network = Seq2PointNetwork()


class FCN(NeuralDisaggregator):
    """The fully convolutional network of Brewitt and Goddard 2018."""

    MODEL_NAME = "FCN"
    network = FCNNetwork()


class LSTM(NeuralDisaggregator):
    """One recurrent layer, sequence to sequence."""

    MODEL_NAME = "LSTM"
    network = LSTMNetwork()


class BiLSTM(NeuralDisaggregator):
    """One recurrent layer each way, sequence to sequence."""

    MODEL_NAME = "Bi-LSTM"
    network = LSTMNetwork(bidirectional=True)


MODELS = [each for each in NeuralDisaggregator.__subclasses__() if each.__module__ == __name__]


def model_class(path: str) -> type[Disaggregator]:
    """One of this package's classes by its name, or any other by its import path."""
    ours: dict[str, type] = {each.__name__: each for each in (*MODELS, AlwaysOff)}
    if "." not in path and path not in ours:
        raise InputError(
            f"{path!r} is neither a model nor an import path. {suggestion(path, ours)}"
        )
    found = ours.get(path) or imported(path)
    if not (isinstance(found, type) and issubclass(found, Disaggregator)):
        raise InputError(f"{path} is not a subclass of NILMTK's Disaggregator.")
    return found
