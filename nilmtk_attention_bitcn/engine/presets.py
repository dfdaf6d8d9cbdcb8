"""The pretrained models. Each is a saved model's folder, with its graphs and its errors."""

from pathlib import Path

from nilmtk_attention_bitcn.data.series import is_coarser
from nilmtk_attention_bitcn.files import PathName

PRETRAINED = Path(__file__).parents[1] / "pretrained"
GRAPHS, CARD = "graphs.zip", "errors.json"
PERIODS = {"general-10s": 10, "general-30s": 30, "general-60s": 60, "general-15min": 900}
CHOSEN = ["general-30s", "general-60s", "general-15min"]
"""Without being named. On readings at 10 s, the model at 30 s is mostly the better."""
OTHER_NAMES = {"british-30s": "general-30s", "british-60s": "general-60s"}


def preset_for(period: float | None) -> str:
    """The finest of those chosen that takes readings at this period, or else the coarsest."""
    return next((name for name in CHOSEN if not is_coarser(period, PERIODS[name])), CHOSEN[-1])


def model_folder(model: PathName) -> Path:
    """A folder that exists wins over a pretrained model of the same name."""
    if (folder := Path(model).expanduser()).is_dir():
        return folder
    if (name := OTHER_NAMES.get(str(model), str(model))) in PERIODS:
        return PRETRAINED / name
    raise FileNotFoundError(
        f"There is no model folder at {folder}. The pretrained models are {[*PERIODS]}."
    )
