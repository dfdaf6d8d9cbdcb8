"""What Shu et al. 2023 print and claim (doi:10.3390/electronics12122736, CC BY 4.0)."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

PROPOSED = "Attention-bitcn"
APPLIANCES = ["microwave", "fridge", "dish washer", "washing machine"]
STATE_METRICS = ["precision", "recall", "accuracy", "f1"]
PERIOD, WINDOW = 6, 599
MEAN = "mean"

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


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
        _TABLES["1"] | _TABLES["3"],
        {"trace": 5, "close-up": 6, "bars": 7},
        _ON_REDD + _ABLATION,
        _REDD_GAPS,
    ),
    "UK-DALE": Printed(2, _TABLES["2"], {"trace": 8, "bars": 9}, _ON_UKDALE),
    "ablation": Printed(3, _TABLES["3"], {"bars": 10}, _ABLATION),
}
