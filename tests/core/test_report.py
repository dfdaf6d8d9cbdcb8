import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import readings
from scipy import stats

from nilmtk_attention_bitcn import write_report
from nilmtk_attention_bitcn.studies.days import scored
from nilmtk_attention_bitcn.studies.paper import PRINTED
from nilmtk_attention_bitcn.studies.report import findings
from nilmtk_attention_bitcn.studies.report.document import Picture
from nilmtk_attention_bitcn.studies.results import Result, latest_in
from nilmtk_attention_bitcn.studies.scores import Scores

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


def result(model, place, seed, study, class_path="Ours", **measured):
    return Result(
        *(STUDY | study, model, [place, 0], class_path, {}, seed, f"setup{place}", "data"),
        *({}, "today", {"training_cpu": 1, "testing_cpu": 1}, {}, None),
        **measured,
    )


def files(folder, errors, class_path="Ours", **study):
    """A result for each model and seed, with its error as every score."""
    for place, (model, seeds) in enumerate(errors.items()):
        for seed, error in enumerate(seeds):
            scores = {"house": {"fridge": dict.fromkeys(METRICS, error)}}
            path = folder / Result.file_name(model, f"setup{place}", seed)
            result(model, place, seed, study, class_path, scores=scores).write(path)
    return latest_in(folder)


def measured(folder, truth, estimates):
    """From hourly watts: the truth by house and appliance, and a function of it for each model."""
    runs = {h: {n: int(max(watts) >= 50) for n, watts in each.items()} for h, each in truth.items()}
    study = {"sample_rate": 3600, "test_runs": runs, "thresholds": {"fridge": 50, "kettle": 50}}
    for place, (model, estimate) in enumerate(estimates.items()):
        watts = {}
        for house, each in truth.items():
            table = pd.DataFrame({name: readings(each[name], 3600, "2024-01-01") for name in each})
            watts[house] = pd.concat({"truth": table, "estimate": estimate(table)}, axis="columns")
        for seed in (0, 1):
            path = folder / Result.file_name(model, f"setup{place}", seed)
            result(model, place, seed, study, **scored(watts, study)).write(path)
    return Scores(latest_in(folder))


@pytest.fixture
def report(tmp_path, monkeypatch):
    """The Markdown of a report and its appendix. Drawing figures would take most of the time."""
    monkeypatch.setattr(Picture, "drawn", lambda *_: b"")

    def text(errors, **settings):
        write_report([files(tmp_path, errors, **settings)], tmp_path / "report.md")
        return "".join(each.read_text(encoding="utf-8") for each in tmp_path.rglob("*.md"))

    return text


@pytest.mark.parametrize(
    ("ours", "without", "verdict"),
    [
        ([10, 11, 12], [13, 14, 15], "3.00 (0.73 to 5.27) | **held, over seeds alone**"),
        ([10, 11, 12], [12, 13, 14], "**not shown, over seeds alone**"),
        ([13, 14, 15], [10, 11, 12], "**did not hold, over seeds alone**"),
        ([60], [70], "**not shown, on one seed; no better than always-off**"),
    ],
)
def test_a_claim_needs_an_interval_that_excludes_zero(report, ours, without, verdict):
    text = report({"Always off": [50], "Attention-bitcn": ours, "w/o GeLU": without})
    (line,) = [line for line in text.splitlines() if "GeLU lowers the mean MAE" in line]
    assert verdict in line
    assert "Attention lowers" not in text


def test_cells_have_the_spread_and_the_papers_value(report):
    text = report({"Attention-bitcn": [0.4, 0.5, 0.6], "w/o GeLU": [0.1]})
    assert "| fridge | Attention-bitcn | **0.500 ± 0.100 (0.9917)** |" in text
    assert "house: fridge 12." in text
    assert PRINTED["UK-DALE"].state("Bi-LSTM", "washing machine", "f1") == 0.7039


@pytest.mark.parametrize(
    ("errors", "winner", "verdict"),
    [
        ({"A": [4, 4.1], "B": [2, 2.1], "C": [3, 3.1]}, "B: MAE 2.05 W", "| shown, over seeds"),
        ({"Always off": [1], "A": [4, 4.1], "B": [2, 2.1]}, "Always off: MAE 1.00", "| shown"),
        ({"A": [1, 1.1], "B": [2, 2.1], "C": [1, 9]}, "A: MAE 1.05 W", "| not shown against C"),
    ],
)
def test_the_report_opens_with_the_best_of_all_the_rows(report, errors, winner, verdict):
    line = report(errors, paper=None, class_path="their.Model").splitlines()[6]
    assert line.startswith(f"| Study | **{winner}")
    assert verdict in line


@pytest.mark.parametrize("passes", ["0.25", "21.42", "396"])
def test_the_passes_are_written_out(tmp_path, passes):
    (path,) = files(tmp_path, {"Attention-bitcn": [1]})
    training = {"recipe": "paper", "passes": float(passes), "paper_passes": 20}
    replace(Result.read(path), training=training).write(path)
    assert findings.training(Scores([path])) == f"the paper's recipe, {passes} passes (it has 20)"


def test_days_are_paired_in_one_house_and_houses_among_several(tmp_path):
    days = np.array([100, 300, 200, 900])
    models = {"A": lambda truth: truth * 0.9, "B": lambda truth: truth * 0.8}
    one = {"house": {"fridge": days.repeat(24)}}
    several = {f"house {watts}": {"fridge": [watts] * 48} for watts in days}
    for truth, units in ((one, "days"), (several, "houses")):
        lead = measured(tmp_path / units, truth, models).advantage("A", "B", "mae")
        low, high = stats.ttest_rel(days * 0.2, days * 0.1).confidence_interval()
        assert (lead.mean - lead.margin, lead.mean + lead.margin) == pytest.approx((low, high))
        assert lead.over == [units, "seeds"]


def test_every_model_is_averaged_over_the_same_appliances(tmp_path):
    truth = {
        "used": {"fridge": [90, 0], "kettle": [90, 0]},
        "idle": {"fridge": [90, 90], "kettle": [0, 0]},
    }
    models = {"on": lambda truth: truth * 0 + 90, "shy": lambda truth: truth.assign(kettle=0)}
    scores = measured(tmp_path, truth, models)
    assert scores.grid("f1")["mean"].tolist() == pytest.approx([(5 / 6 + 2 / 3) / 2, 0.5])
    assert scores.grid("precision")["mean"].isna().to_dict() == {"on": False, "shy": True}


def test_a_run_is_matched_by_half_of_its_rows_and_ends_at_a_gap():
    truth = readings([90, 90, 0, 90, 90, None, 90, 0, 0], 600).dropna()
    estimate = truth * 0 + [90, 0, 0, 0, 0, 90, 0, 90]
    table = pd.DataFrame({("truth", "fridge"): truth, ("estimate", "fridge"): estimate})
    fields = scored({"house": table}, STUDY | {"sample_rate": 600, "thresholds": {"fridge": 50}})
    assert fields["days"]["house"]["fridge"]["runs"] == [3]
    scores = fields["scores"]["house"]["fridge"]
    by_run = [scores[name] for name in ("run_precision", "run_recall", "run_f1")]
    assert by_run == pytest.approx([2 / 3] * 3)


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_latex_compiles_with_any_title(tmp_path):
    title = "[Küche] 冷蔵庫 Δ≤5% 🙂 #1 a_b & {x} ~^\\ $ <|>\x0c"
    results = files(tmp_path / title[:12], {title: [1, 2], "*": [3]}, title=title, paper=None)
    (tex,) = write_report([results], tmp_path / "my 100% report.tex")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "-draftmode", "plain.tex"]
    tex.rename(tmp_path / "plain.tex")
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
    assert {each.suffix for each in tmp_path.glob("my-100-report-*/*")} == {".tex", ".pdf"}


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


@pytest.mark.usefixtures("report")
def test_a_note_that_every_study_has_is_said_once_and_the_others_stay_with_theirs(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(Picture, "drawn", lambda *_: b"")
    notes = {"A": ["Of all.", "Of two."], "B": ["Of all."], "C": ["Of two.", "Of all."]}
    studies = [files(tmp_path / n, {"Ours": [1]}, title=n, notes=notes[n]) for n in notes]
    (page,) = write_report(studies, tmp_path / "report.md")
    sections = page.read_text(encoding="utf-8").split("\n## ")
    assert [re.findall(r"Of \w+\.", each) for each in sections] == [
        ["Of all."],
        ["Of two."],
        [],
        ["Of two."],
    ]


def test_the_docs_pages_are_what_the_committed_results_give(tmp_path):
    def pages(folder):
        """Without the pictures, as some need estimates that are not committed."""
        paths = [folder / "results.md", *folder.glob("results-tables/*.md")]
        parts = {
            path.name: path.read_text(encoding="utf-8").strip().split("\n\n") for path in paths
        }
        return {name: [p for p in each if p[0] in "|-#"] for name, each in parts.items()}

    (names,) = re.findall("^REPORTED = (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)
    studies = [latest_in(ROOT / "experiments/results" / name) for name in names.split()]
    (page,) = write_report(studies, tmp_path / "results.md")
    assert pages(tmp_path) == pages(ROOT / "docs"), "Run `make report`."
    assert len(re.findall(r"\S*\w\S*", page.read_text(encoding="utf-8"))) < 2500
