from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from nilmtk_attention_bitcn import write_report
from nilmtk_attention_bitcn.studies.paper import PRINTED
from nilmtk_attention_bitcn.studies.results import Result, latest_in

ROOT = Path(__file__).parents[2]
METRICS = ["mae", "rmse", "sae", "precision", "recall", "accuracy", "f1"]
STUDY = {
    "title": "Study",
    "paper": "ablation",
    "notes": [],
    "sample_rate": 6,
    "houses": {"train": [], "validate": [], "test": []},
    "test_runs": {"house": {"fridge": 12}},
}


def files(folder, errors, class_path="Ours", **study):
    """A result for each model and seed, with its error as every score."""
    for place, (model, seeds) in enumerate(errors.items()):
        for seed, error in enumerate(seeds):
            Result(
                *(STUDY | study, model, [place, 0], class_path, {}, seed, f"setup{place}", "data"),
                *({}, "today", {"training_cpu": 1, "testing_cpu": 1}, {}, None),
                scores={"house": {"fridge": dict.fromkeys(METRICS, error)}},
            ).write(folder / Result.file_name(model, f"setup{place}", seed))
    return latest_in(folder)


def report(folder, errors, suffix=".md", **settings):
    (path,) = write_report([files(folder, errors, **settings)], folder / f"report{suffix}")
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("ours", "without", "verdict"),
    [
        ([10, 11, 12], [13, 14, 15], "**held**"),
        ([10, 11, 12], [10, 12, 14], "within the spread"),
        ([13, 14, 15], [10, 11, 12], "**did not hold**"),
        ([60], [70], "held, on one seed; no better than always-off"),
    ],
)
def test_a_claim_is_judged_against_the_spread(tmp_path, ours, without, verdict):
    text = report(tmp_path, {"Always off": [50], "Attention-bitcn": ours, "w/o GeLU": without})
    (line,) = [line for line in text.splitlines() if "GeLU lowers the mean MAE" in line]
    assert verdict in line
    assert "Attention lowers" not in text


def test_cells_have_the_spread_and_the_papers_value(tmp_path):
    text = report(tmp_path, {"Attention-bitcn": [0.4, 0.5, 0.6], "w/o GeLU": [0.1]})
    assert "| fridge | Attention-bitcn | **0.500 ± 0.100 (0.9917)** |" in text
    assert "house: fridge 12." in text
    assert PRINTED["UK-DALE"].state("Bi-LSTM", "washing machine", "f1") == 0.7039


def test_a_peer_that_wins_is_named(tmp_path):
    text = report(tmp_path, {"A": [4], "B": [2], "C": [3]}, paper=None, class_path="their.Model")
    assert "| MAE | fridge | 4.00 | 2.00 (B) | 2.00 | **B** |" in text


def test_users_text_stays_text(tmp_path):
    label = r"=1|<script>$\x$_%"
    write_report([files(tmp_path, {label: [1]}, title=label)], tmp_path / "report")
    read = {path.suffix: path.read_text(encoding="utf-8") for path in tmp_path.glob("report.*")}
    assert "<script>" not in read[".html"] + read[".md"]
    assert r"=1\|\<script\>\$\\x\$\_%" in read[".md"]
    assert r"\$\textbackslash{}x\$\_\%" in read[".tex"]
    assert set(pd.read_csv(tmp_path / "report.csv")["model"]) == {f"'{label}"}


def test_results_on_other_data_are_not_mixed(tmp_path):
    first, second = files(tmp_path, {"A": [1, 2]})
    replace(Result.read(second), data_checksum="other").write(second)
    with pytest.raises(ValueError, match="same data"):
        write_report([[first, second]], tmp_path / "report.md")


def test_the_docs_page_is_what_the_committed_results_give(tmp_path):
    def text(path):
        """Without the pictures, as some need estimates that are not committed."""
        parts = path.read_text(encoding="utf-8").split("\n\n")
        return [part for part in parts if part.startswith(("|", "-", "#"))]

    names = ["peers-ukdale", "peers-redd", "ablation", "redd", "ukdale"]
    studies = [latest_in(ROOT / "experiments/results" / name) for name in names]
    (page,) = write_report(studies, tmp_path / "results.md")
    assert text(page) == text(ROOT / "docs/results.md")
