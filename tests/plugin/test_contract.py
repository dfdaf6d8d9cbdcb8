"""The odd things that NILMTK does to a disaggregator."""

from pathlib import Path

import nilmtk.api
import nilmtk.losses
import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, SMALL, random_model, share_of_always_off
from nilm_metadata import get_appliance_types

from nilmtk_attention_bitcn import (
    AttentionBiTCN,
    AttentionBiTCNLite,
    NeuralDisaggregator,
    write_hdf5,
)
from nilmtk_attention_bitcn.appliances import on_threshold
from nilmtk_attention_bitcn.cli.main import main


class Small(NeuralDisaggregator):
    MODEL_NAME = "Small"
    network = SMALL


def frame(**columns):
    return pd.DataFrame({("power", kind): watts for kind, watts in columns.items()})


@pytest.fixture(scope="module")
def trained(home):
    """On apparent power, with a second house that does not meter the kettle."""
    model = Small(QUICK)
    mains = [frame(apparent=home["mains"])] * 2
    appliances = [
        ("kettle", [frame(active=home["kettle"]), frame(active=home["kettle"] * np.nan)]),
        ("fridge", [frame(apparent=home["fridge"] * 9, active=home["fridge"])] * 2),
    ]
    frames = [*mains, *appliances[0][1], *appliances[1][1]]
    copies = [each.copy() for each in frames]
    model.partial_fit(mains, appliances)
    assert all(each.equals(copy) for each, copy in zip(frames, copies, strict=True))
    return model


def test_an_all_nan_frame_adds_no_loss_and_active_power_is_the_label(trained, home):
    (estimates,) = trained.disaggregate_chunk([frame(apparent=home["mains"])])
    assert share_of_always_off(home["kettle"], estimates["kettle"]) < 0.5
    assert share_of_always_off(home["fridge"], estimates["fridge"]) < 0.7


def test_the_mains_column_is_remembered_by_name(trained, home):
    mains = home["mains"]
    expected, *both = trained.disaggregate_chunk(
        [
            frame(apparent=mains),
            frame(active=mains / 9, apparent=mains),
            frame(apparent=mains, active=mains / 9),
        ]
    )
    with pytest.warns(UserWarning, match="'apparent'.*is absent, so.*'active'"):
        (from_active,) = trained.disaggregate_chunk([frame(active=mains)])
    for each in (*both, from_active):
        pd.testing.assert_frame_equal(each, expected, atol=1e-3)  # Batching moves the last bit.
    assert from_active.equals(trained.disaggregate_chunk([frame(apparent=mains)])[0])


def test_long_gaps_become_zero_and_are_counted(trained, home):
    mains = home["mains"].iloc[:100].copy()
    mains.iloc[20:50] = np.nan
    with pytest.warns(UserWarning, match="30 rows lie in long gaps"):
        (estimates,) = trained.disaggregate_chunk([frame(apparent=mains)])
    assert (estimates.iloc[20:50] == 0).all().all()


def test_frames_that_cannot_be_read_are_named(trained, home):
    mains = frame(active=home["mains"])
    with pytest.raises(TypeError, match="list of frames"):
        trained.disaggregate_chunk(mains)
    with pytest.raises(ValueError, match="Cannot tell which"):
        trained.disaggregate_chunk([home])
    with pytest.raises(ValueError, match="holds voltage"):
        trained.disaggregate_chunk([pd.DataFrame({("voltage", ""): home["mains"]})])
    with pytest.raises(ValueError, match="'fridge' has 1 frames for 2 houses"):
        trained.partial_fit([mains, mains], [("fridge", [mains])])


@pytest.mark.filterwarnings("ignore:.*is absent")
def test_site_only(trained, run_api, tmp_path):
    trained.save_model(tmp_path)
    api = run_api({"ours": Small({"load_model_path": tmp_path})}, site_only=True)
    assert api.pred_overall["ours"].shape == (len(api.test_mains[0]), 2)


def test_a_model_loaded_by_method_trains_on_in_the_api(trained, run_api, tmp_path):
    trained.save_model(tmp_path)
    model = Small(QUICK)
    model.load_model(tmp_path)
    with pytest.warns(UserWarning, match="is absent"):
        api = run_api({"ours": model})
    assert model.estimator.model.spec.steps_trained == 400
    assert list(api.pred_overall["ours"]) == ["kettle", "fridge", "dish washer"]


def test_chunk_wise_training(run_api):
    model = Small({"n_epochs": 4, "chunk_wise_training": True})
    api = run_api({"ours": model}, chunk_size=2000)
    assert model.n_epochs == 4
    assert model.estimator.model.spec.steps_trained >= 4 * 5 * 16
    assert share_of_always_off(api.gt_overall["fridge"], api.pred_overall["ours"]["fridge"]) < 0.7


def test_chunks_with_nothing_in_them_are_skipped(home):
    model, mains = Small(QUICK), frame(active=home["mains"])
    for chunk, fridge in [(pd.DataFrame(), pd.DataFrame()), (mains, mains[:0]), (mains[:1], mains)]:
        model.partial_fit([chunk], [("fridge", [fridge])], 0)
    assert not model.estimator.trained


@pytest.mark.filterwarnings("ignore:.*long gaps")
def test_tuple_names_and_meters_that_start_late_with_nans_kept(home, run_api, tmp_path):
    table = home.copy()
    table.loc[:"2024-03-05", "kettle"] = np.nan
    write_hdf5(tmp_path / "late.h5", {1: table})
    names = [("kettle", 1), ("fridge", 1)]
    api = run_api(
        {"ours": Small(QUICK)},
        path=tmp_path / "late.h5",
        appliances=names,
        metrics=["f1"],
        DROP_ALL_NANS=False,
    )
    assert list(api.pred_overall["ours"]) == names
    assert (api.errors[0]["ours"] > 0.7).all()


def test_none_of_nilmtks_metrics_is_replaced():
    for name in ("mae", "rmse", "f1score"):
        assert getattr(nilmtk.api, name) is getattr(nilmtk.losses, name)


def test_thresholds_follow_nilm_metadatas_synonyms():
    for name in ("fridge", "microwave", "dish washer", "washing machine", "kettle"):
        for synonym in get_appliance_types()[name].get("synonyms", []):
            assert on_threshold(synonym) == on_threshold(name)


def test_the_light_model_is_light():
    assert (
        sum(each.size for each in random_model(AttentionBiTCNLite.network).weights.values())
        < 50_000
    )


def test_the_demo(tmp_path, capsys):
    main(["demo", "--out", str(tmp_path), "--epochs", "1"])
    printed = capsys.readouterr().out
    fridge = printed[printed.index("fridge") :].splitlines()[:3]
    ours, mean, off = (float(line.split()[-6]) for line in fridge)
    assert ours < 0.5 * min(mean, off)
    assert (tmp_path / "estimates.png").read_bytes().startswith(b"\x89PNG")


def test_epochs_follow_the_recipe_of_a_loaded_model_unless_they_are_set():
    model = AttentionBiTCN({})
    model.load_model(Path(__file__).parents[1] / "saved_models" / "format1-paper")
    assert (model.n_epochs, model.estimator.options.n_epochs) == (20, None)
    model.n_epochs = 16
    assert (model.n_epochs, model.estimator.options.n_epochs) == (16, 16)
