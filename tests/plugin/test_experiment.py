"""From house tables, through a protocol file and NILMTK's API, to the report."""

import sys
from pathlib import Path
from types import SimpleNamespace

import keras
import pandas as pd
import pytest

from nilmtk_attention_bitcn import AttentionBiTCN, run_protocol, write_hdf5, write_report
from nilmtk_attention_bitcn.cli.main import main
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.studies import measuring, provenance
from nilmtk_attention_bitcn.studies.protocol import Protocol
from nilmtk_attention_bitcn.studies.results import Result, estimates_path, latest_in
from nilmtk_attention_bitcn.studies.scores import Scores

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
PROTOCOL = """
title = "Tiny"
sample_rate = 6
appliances = ["fridge", "kettle"]
train = [{ data = "homes", houses = [1], share = [0, 0.6] }, { data = "homes", houses = [2] }]
validate = [{ data = "homes", houses = [1], share = [0.6, 0.8] }]
test = [{ data = "homes", houses = [1], share = [0.8, 1] }]
fallback = { sample_rate = 60 }
options = { n_epochs = 1, steps_per_epoch = 3, filters = 4, recipe = "paper", verbose = false }

[models]
LSTM = "LSTM"
Mine = { class = "my_model.Steady", candidates = [{ watts = 900 }, { watts = 7 }] }
"""
MY_MODEL = """
import pandas as pd
from nilmtk.disaggregate import Disaggregator

class Steady(Disaggregator):
    MODEL_NAME = "steady"

    def __init__(self, params):
        from my_parts import SHIFT

        self.watts = params["watts"] + SHIFT
        self.fails = params["seed"] == 13

    def partial_fit(self, mains, appliances):
        if self.fails:
            raise KeyboardInterrupt
        self.names = [name for name, _ in appliances]

    def disaggregate_chunk(self, mains):
        return [pd.DataFrame(self.watts, each.index, self.names) for each in mains]
"""


@pytest.fixture(scope="module")
def home(home):
    """Without the gaps, which NILMTK would fill."""
    return home.asfreq("60s").ffill()


@pytest.fixture
def folder(home, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr("gc.collect", lambda: 0)  # It would take most of each run's time.
    for module in ("my_model", "my_parts"):
        monkeypatch.delitem(sys.modules, module, raising=False)
    (tmp_path / "my_parts.py").write_text("SHIFT = 0")
    (tmp_path / "tables").mkdir()
    home[:3000].to_parquet(tmp_path / "tables/house1.parquet")
    home[3000:4000].drop(columns="kettle").to_parquet(tmp_path / "tables/house2.parquet")
    (tmp_path / "tiny.toml").write_text(PROTOCOL)
    (tmp_path / "my_model.py").write_text(MY_MODEL)
    return tmp_path


def run(folder, **settings):
    settings = {"models": ["Mine"]} | settings
    return run_protocol(folder / "tiny.toml", folder / "tables", folder / "out", **settings)


def change(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_from_conversion_to_report(folder, home, monkeypatch):
    monkeypatch.chdir(folder)
    main(["convert", "tables", "homes.h5"])
    main(["experiment", "tiny.toml", "--data", "homes.h5", "--set", "steps_per_epoch=2"])
    out, test = folder / "results" / "tiny", home[2400:3000]
    scores = pd.read_csv(out / "report.csv").set_index(["metric", "model", "appliance"])["mean"]
    assert scores["mae", "Always off", "kettle"] == pytest.approx(test["kettle"].mean(), 1e-5)
    assert scores["mae", "Mine", "fridge"] == pytest.approx((test["fridge"] - 7).abs().mean(), 1e-5)
    (file,) = out.glob("lstm-*.json")
    result = Result.read(file)
    assert (result.training["steps"], result.training["context"]) == (2, 599)
    assert [each["rows"] for each in result.study["houses"]["train"]] == [1800, 1000]
    assert (len(result.curves["mean MAE"]), result.training["simulated_homes"]) == (1, False)
    assert Model.load(file.with_suffix(".model")).spec.steps_trained == 2
    assert sum(result.days["homes house 1"]["kettle"]["rows"]) == 600
    assert str(folder) not in file.read_text()
    assert pd.read_parquet(estimates_path(file)).loc["homes house 1"].index.equals(test.index)
    assert "data:image/png" in (out / "report.html").read_text()
    assert r"\input{report-tables/tiny-standings.tex}" in (out / "report.tex").read_text()
    assert r"\toprule" in (out / "report-tables/tiny-standings.tex").read_text()
    assert (out / "report-figures/tiny-close-up-homes-house-1.pdf").read_bytes()[:4] == b"%PDF"
    main(["report", str(out), "--out", "again/report.md"])
    assert (folder / "again/report.md").read_text() == (out / "report.md").read_text()


def test_a_stopped_experiment_resumes(folder):
    with pytest.raises(KeyboardInterrupt):
        run(folder, seeds=[0, 13])
    finished = {path: Result.read(path).finished for path in latest_in(folder / "out")}
    change(folder / "tiny.toml", "Tiny", "Renamed")
    results = {path: Result.read(path) for path in run(folder, seeds=[0, 1])}
    assert (len(finished), len(results)) == (3, 5)
    assert {path: results[path].finished for path in finished} == finished
    assert {result.study["title"] for result in results.values()} == {"Renamed"}


def test_a_change_is_never_answered_from_an_old_result(folder, home):
    def new_runs():
        before = set((folder / "out").glob("*.json"))
        files = run(folder)
        assert set(files) == set(latest_in(folder / "out"))
        return len(set(files) - before)

    assert [new_runs(), new_runs()] == [3, 0]
    change(folder / "tiny.toml", "watts = 900", "watts = 800")
    assert new_runs() == 1
    change(folder / "my_model.py", "== 13", "== 14")
    assert new_runs() == 2
    change(folder / "my_parts.py", "SHIFT = 0", "SHIFT = 1")
    assert new_runs() == 2
    change(folder / "my_parts.py", "SHIFT = 1", '"""Words."""\nSHIFT = (1)  # More words.')
    (folder / "unrelated.py").write_text("SHIFT = 2")
    assert new_runs() == 0
    (home[3000:4000] + 1).to_parquet(folder / "tables/house2.parquet")
    assert new_runs() == 3


def test_a_module_in_a_folder_without_an_init_file_counts_too(folder):
    (place := folder / "outer" / "inner").mkdir(parents=True)
    (place / "deep.py").write_text("SHIFT = 0")
    (folder / "my_parts.py").write_text("SHIFT = 0\ndef later():\n    import outer.inner.deep")
    before = run(folder)
    (place / "deep.py").write_text("SHIFT = 1")
    assert len({*run(folder)} - {*before}) == 2


def test_any_model_that_asks_for_the_validation_houses_gets_them(folder, home):
    asks = "def partial_fit(self, mains, appliances, validation):\n"
    asks += "        self.learning_curves = {validation[1][0][0]: map(len, validation[0])}"
    change(folder / "my_model.py", "def partial_fit(self, mains, appliances):", asks)
    assert Result.read(run(folder)[-1]).curves == {"fridge": [600], "kettle": [600]}


@pytest.mark.parametrize(
    ("module", "matters"),
    [("cli/main.py", False), ("studies/scores.py", False), ("data/crops.py", True)],
)
def test_our_models_depend_on_the_code_that_they_run(monkeypatch, module, matters):
    before, read = provenance.setup_checksum(AttentionBiTCN, {}), Path.read_bytes
    monkeypatch.setattr(
        Path, "read_bytes", lambda p: read(p) + (b"x = 1" if p.match(module) else b"")
    )
    assert (provenance.setup_checksum(AttentionBiTCN, {}) != before) == matters


@pytest.mark.parametrize(
    ("info", "listing", "listed", "is_library"),
    [
        ("my_parts-1.dist-info", "RECORD", "my_parts.py,,", True),
        ("my_parts-1.dist-info", "RECORD", "__editable__.my_parts.pth,,", False),
        ("my_parts.egg-info", "SOURCES.txt", "my_parts.py", False),
    ],
)
def test_a_library_goes_by_its_version_wherever_pip_put_it(
    folder, monkeypatch, info, listing, listed, is_library
):
    (folder / info).mkdir()
    (folder / info / listing).write_text(listed)
    (folder / info / "METADATA").write_text("Name: my_parts\nVersion: 1")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(provenance, "_distributions", lambda: {"my_parts": ["my_parts"]})
    monkeypatch.setattr(provenance, "_copied_by_pip", provenance._copied_by_pip.__wrapped__)
    assert (provenance._code("my_model")["my_parts"] == ["1"]) == is_library


def test_a_new_threshold_scores_the_same_runs_again(folder, home, capsys):
    before = run(folder)
    change(folder / "tiny.toml", "[models]", "thresholds = { fridge = 5 }\n[models]")
    capsys.readouterr()
    assert run(folder) == before
    assert "Run " not in capsys.readouterr().err
    precision = Scores(before).grid("precision").at["Mine", "fridge"]
    assert precision == pytest.approx((home["fridge"][2400:3000] >= 5).mean(), 1e-5)


FOLDS = """
title = "Folds"
sample_rate = 60
appliances = ["fridge", "kettle"]
leave_one_out = [{ data = "homes", houses = [1, 2, 3] }]
metrics = ["mae", "mcc", "nde", "run_f1"]
models = { Mean = "nilmtk.disaggregate.Mean" }
"""


def test_each_house_is_left_out_and_no_appliance_changes_anothers_score(folder, home):
    gappy = home[4000:6000].copy()
    gappy.loc[gappy.index[:700], "kettle"] = None
    gappy.to_parquet(folder / "tables/house3.parquet")
    (folder / "tiny.toml").write_text(FOLDS)
    files = run(folder, models=[])
    both = Scores(files)
    others = pd.concat([home[:3000], home[3000:4000]])["fridge"].mean()
    mae = both.grid("mae", "homes house 3")
    assert mae.at["Mean", "fridge"] == pytest.approx((gappy["fridge"] - others).abs().mean(), 1e-4)
    assert mae.at["Always off", "kettle"] == pytest.approx(gappy["kettle"].mean(), 1e-5)
    assert list(both.grid("mae", "homes house 2")) == ["fridge", "mean"]
    assert list(Scores(files[:-1]).chosen) == ["Always off"]
    (page,) = write_report([files], folder / "report.md")
    assert "| model | homes house 1 | homes house 2 | homes house 3 | all |" in page.read_text()
    assert "Mean MCC, by test house" in page.read_text()

    change(folder / "tiny.toml", '["fridge", "kettle"]', '["fridge"]')
    alone = Scores(run(folder, models=[]))
    for house in both.houses:
        assert alone.grid("mae", house)["fridge"].equals(both.grid("mae", house)["fridge"])


def test_the_weights_of_another_packages_model_are_counted_once():
    network = keras.Sequential([keras.Input([3]), keras.layers.Dense(2)])
    peer = SimpleNamespace(models={"fridge": network}, best=[network], data=pd.DataFrame())
    assert list(measuring._networks(peer).values()) == [8]


@pytest.mark.parametrize("path", sorted(EXPERIMENTS.glob("**/*.toml")), ids=lambda each: each.stem)
def test_the_committed_protocols_can_be_read(path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert Protocol.read(path).models


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sample_rate = 6\n", "sample_period = 6\n", "no key 'sample_period'.*'sample_rate'"),
        ("houses = [2]", "houses = 2", r"Expected array, got int - at train\[1\]\.houses"),
        ("[0.8, 1]", "[80, 100]", "two rising numbers"),
        ("[0.8, 1]", "[0.7, 1]", "overlaps"),
        ("validate =", "leave_one_out =", "either 'train' and 'test', or 'leave_one_out'"),
        ("[models]", "metrics = ['mea']\n[models]", "no metric 'mea'.*'mae'"),
        ("[models]", "thresholds = { oven = 5 }\n[models]", "'thresholds' has .'oven'"),
        ('= "LSTM"', '= "LTSM"', "Did you mean 'LSTM'"),
        ("my_model.Steady", "absent.Steady", "Cannot import absent.Steady"),
        ("my_model.Steady", "pathlib.Path", "not a subclass"),
        ("filters = 4", "filter = 4", "'LSTM'.*no option 'filter'"),
        ('title = "Tiny"', "title = Tiny", r"tiny\.toml.*line 2"),
    ],
)
def test_a_wrong_protocol_is_refused_before_any_run(folder, old, new, message):
    change(folder / "tiny.toml", old, new)
    with pytest.raises(ValueError, match=message):
        run(folder, models=[])
    assert not list(folder.glob("out/*.json"))


def test_the_study_across_data_sets_falls_back_to_what_the_data_has(home, tmp_path):
    for name, house, days in [("ukdale", 2, home[:900]), ("redd", 1, home[900:1800])]:
        table = days.drop(columns="fridge").resample("30s").ffill()
        write_hdf5(tmp_path / f"{name}.h5", {house: table})
    data = [f"--data={name}={tmp_path / name}.h5" for name in ("ukdale", "redd")]
    protocol = str(EXPERIMENTS / "across.toml")
    main(["experiment", protocol, *data, "--out", str(tmp_path), "--models", "Mean"])
    scores = pd.read_csv(tmp_path / "report.csv").query("model == 'Mean'")
    assert set(scores["appliance"]) == {"microwave", "dish washer", "washing machine", "mean"}
    assert scores["seeds"].max() == 3


@pytest.mark.parametrize(
    "folder", sorted(EXPERIMENTS.glob("results/*")), ids=lambda each: each.name
)
def test_the_committed_results_are_of_the_committed_protocols(folder):
    protocol = Protocol.read(EXPERIMENTS / f"{folder.name}.toml")
    options = {each.label: each.options for each in protocol.models} | {"Always off": {}}
    for result in map(Result.read, latest_in(folder)):
        assert result.model in options
        assert result.options.items() >= options[result.model].items()
