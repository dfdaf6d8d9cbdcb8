"""What Shu et al. 2023 print and claim (doi:10.3390/electronics12122736, CC BY 4.0)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

PROPOSED = "Attention-bitcn"
APPLIANCES = ["microwave", "fridge", "dish washer", "washing machine"]
STATE_METRICS = ["precision", "recall", "accuracy", "f1"]
PERIOD, WINDOW = 6, 599
MEAN = "mean"

# For each appliance in turn, its four scores.
_TABLE_1 = {
    "Attention-bitcn": [
        *(0.911, 0.9546, 0.9982, 0.9323, 0.9917, 0.9972, 0.9972, 0.9944),
        *(0.8262, 0.9921, 0.9913, 0.9016, 0.5525, 0.995, 0.9901, 0.7105),
    ],
    "CNN (S2P)": [
        *(0.773, 0.9933, 0.9988, 0.8694, 0.9551, 0.924, 0.9467, 0.9392),
        *(0.4169, 0.9817, 0.9443, 0.5853, 0.5589, 1.0, 0.9903, 0.717),
    ],
    "FCN": [
        *(0.7857, 0.9742, 0.9963, 0.8699, 0.8126, 0.9818, 0.9392, 0.8892),
        *(0.1613, 0.9967, 0.791, 0.2776, 0.6417, 0.9917, 0.9931, 0.7818),
    ],
    "BitcnNILM": [
        *(0.9354, 0.9275, 0.9995, 0.9314, 0.9974, 0.9965, 0.9973, 0.9969),
        *(0.3897, 0.9859, 0.9377, 0.5586, 0.445, 0.9963, 0.9848, 0.6152),
    ],
    "LSTM": [
        *(0.7439, 0.968, 0.9873, 0.8547, 0.7733, 0.9727, 0.9219, 0.8616),
        *(0.4061, 0.9716, 0.942, 0.5728, 0.4178, 1.0, 0.9828, 0.5864),
    ],
    "Bi-LSTM": [
        *(0.4084, 0.9873, 0.9423, 0.5778, 0.7531, 0.9703, 0.9131, 0.848),
        *(0.3689, 0.3274, 0.9844, 0.347, 0.4007, 1.0, 0.9817, 0.5721),
    ],
}
_TABLE_2 = {
    "Attention-bitcn": [
        *(0.9003, 0.8857, 0.9993, 0.8929, 0.8669, 0.9451, 0.9306, 0.9043),
        *(0.813, 0.9627, 0.9843, 0.7771, 0.8442, 0.886, 0.997, 0.8646),
    ],
    "CNN (S2P)": [
        *(0.6864, 0.9693, 0.9984, 0.8037, 0.8009, 0.953, 0.9014, 0.8703),
        *(0.8009, 0.953, 0.9014, 0.8703, 0.2955, 0.9492, 0.9007, 0.1736),
    ],
    "FCN": [
        *(0.3225, 0.9113, 0.9932, 0.4764, 0.7891, 0.9422, 0.8925, 0.8589),
        *(0.3383, 0.9283, 0.9404, 0.4959, 0.1167, 0.9831, 0.9178, 0.2086),
    ],
    "BitcnNILM": [
        *(0.8662, 0.9002, 0.9992, 0.8828, 0.8813, 0.9512, 0.9386, 0.915),
        *(0.7584, 0.9139, 0.9881, 0.8289, 0.7693, 0.9341, 0.9962, 0.8437),
    ],
    "LSTM": [
        *(0.5843, 0.8694, 0.9966, 0.7472, 0.7031, 0.7936, 0.7318, 0.8042),
        *(0.447, 0.8751, 0.8906, 0.5349, 0.588, 0.8481, 0.9734, 0.712),
    ],
    "Bi-LSTM": [
        *(0.5537, 0.8521, 0.9942, 0.7017, 0.6799, 0.8081, 0.8014, 0.7385),
        *(0.6083, 0.9393, 0.9418, 0.6942, 0.5695, 0.8905, 0.8881, 0.7039),
    ],
}
_TABLE_3 = {
    "Attention-bitcn": [
        *(0.911, 0.9546, 0.9982, 0.9323, 0.9917, 0.9972, 0.9972, 0.9944),
        *(0.8262, 0.9921, 0.9913, 0.9016, 0.5525, 0.995, 0.9901, 0.7105),
    ],
    "w/o Attention": [
        *(0.8929, 0.9696, 0.9994, 0.9297, 0.9975, 0.9983, 0.9981, 0.979),
        *(0.7978, 0.9434, 0.6495, 0.1772, 0.7154, 0.99, 0.9951, 0.8306),
    ],
    "w/o GeLU": [
        *(0.7058, 0.7818, 0.9931, 0.7419, 0.9864, 0.998, 0.9961, 0.9922),
        *(0.5412, 0.9356, 0.9657, 0.6857, 0.8136, 0.9938, 0.9971, 0.8947),
    ],
}


@dataclass(frozen=True)
class Claim:
    """That the proposed model beats each of the rivals, by more than a share of their score."""

    text: str
    metric: str
    rivals: Sequence[str]
    appliance: str = MEAN
    share: float = 0


@dataclass(frozen=True)
class Printed:
    table: int
    states: Mapping[str, Sequence[float]]
    figures: Mapping[str, int]
    claims: Sequence[Claim]
    mae_gaps: Mapping[str, float] = field(default_factory=dict)
    """Watts of mean MAE above the proposed model's. The MAEs themselves are only drawn."""

    def state(self, model: str, appliance: str, metric: str) -> float | None:
        scores = zip(product(APPLIANCES, STATE_METRICS), self.states.get(model, []), strict=False)
        return dict(scores).get((appliance, metric))


_OLDER = ["CNN (S2P)", "FCN", "LSTM", "Bi-LSTM"]
_BASELINES = ["BitcnNILM", *_OLDER]
_ABLATION = [
    Claim(f"{part} lowers the mean {metric.upper()}", metric, [f"w/o {part}"])
    for part, metric in product(["Attention", "GeLU"], ["mae", "sae"])
]
_ON_REDD = [
    Claim("The least mean MAE of the six models", "mae", _BASELINES),
    Claim("The least mean SAE of the six models", "sae", _BASELINES),
    Claim("A mean MAE 22.33% under BitcnNILM's", "mae", ["BitcnNILM"], share=0.2233),
    Claim("A mean SAE 60.58% under BitcnNILM's", "sae", ["BitcnNILM"], share=0.6058),
    Claim("A lower mean MAE than both LSTMs", "mae", ["LSTM", "Bi-LSTM"]),
    Claim("The best F1 for the dish washer", "f1", _BASELINES, "dish washer"),
]
_ON_UKDALE = [
    Claim("The least mean MAE but for BitcnNILM's", "mae", _OLDER),
    Claim("The least mean SAE but for BitcnNILM's", "sae", _OLDER),
    Claim("Tells on from off better than BitcnNILM (mean F1)", "f1", ["BitcnNILM"]),
    Claim("The best F1 for the dish washer", "f1", _BASELINES, "dish washer"),
]
_REDD_GAPS = dict(zip(_BASELINES, [0.5301, 9.4675, 10.0107, 16.7448, 12.7838], strict=True))

PRINTED = {
    "REDD": Printed(
        1,
        _TABLE_1 | _TABLE_3,
        {"trace": 5, "close-up": 6, "bars": 7},
        _ON_REDD + _ABLATION,
        _REDD_GAPS,
    ),
    "UK-DALE": Printed(2, _TABLE_2, {"trace": 8, "bars": 9}, _ON_UKDALE),
    "ablation": Printed(3, _TABLE_3, {"bars": 10}, _ABLATION),
}
