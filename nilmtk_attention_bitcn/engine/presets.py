"""The pretrained models. Each is a saved model's folder, with its graphs and its errors."""

from pathlib import Path

from nilmtk_attention_bitcn.data.series import is_coarser
from nilmtk_attention_bitcn.files import PathName

PRETRAINED = Path(__file__).parents[1] / "pretrained"
GRAPHS, CARD = "graphs.zip", "errors.json"
PERIODS = {"british-30s": 30, "british-60s": 60}


def preset_for(period: float | None) -> str:
    """The finest pretrained model that takes readings at this period, or else the coarsest."""
    suited = (name for name, own in PERIODS.items() if not is_coarser(period, own))
    return next(suited, [*PERIODS][-1])


def model_folder(model: PathName) -> Path:
    """A folder that exists wins over a pretrained model of the same name."""
    if (folder := Path(model).expanduser()).is_dir():
        return folder
    if str(model) in PERIODS:
        return PRETRAINED / model
    raise FileNotFoundError(
        f"There is no model folder at {folder}. The pretrained models are {[*PERIODS]}."
    )
