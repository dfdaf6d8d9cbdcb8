"""Estimates are what a person would expect: within the meter, in whole runs, and not invented."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import onnxruntime
import pytest
from helpers import SMALL, planned, random_model, readings, stretches

from nilmtk_attention_bitcn import disaggregate, export
from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.engine.streaming import SlotStream
from nilmtk_attention_bitcn.engine.whole_runs import in_whole_runs


def with_profiles(model, **changes):
    profiles = tuple(replace(each, **changes) for each in model.spec.profiles)
    return replace(model, spec=replace(model.spec, profiles=profiles))


@pytest.mark.parametrize("seed", range(3))
def test_estimates_never_add_up_to_more_than_the_mains(seed):
    mains = readings(np.random.default_rng(seed).uniform(0, 3000, 2000) ** 2 / 3000)
    (watts,) = random_model(SMALL, sequence_length=99).predict([mains])
    assert (watts.sum(axis=1) <= mains).all()
    assert (watts.sum(axis=1) > 0.999 * mains).mean() > 0.5


def test_blips_are_dropped_and_runs_with_pauses_are_kept():
    spec = replace(planned(SMALL, 60), profiles=(Profile("washer", shortest_run=300),))
    pattern = "".join([" " * 20, "####", " " * 20, "#####", " " * 20, "##   #  #", " " * 20, "#"])
    watts = np.float32([[500 * (each == "#")] for each in pattern])
    kept = in_whole_runs(watts, [len(watts)], spec)
    assert "".join("#" if each else " " for each in kept[:, 0]) == pattern.replace(
        " #### ", " " * 6
    )


def test_whole_runs_keep_to_the_lookahead_and_the_sequence_length():
    profiles = (Profile("washer", shortest_run=540),)
    for options in ({"lookahead": 60}, {"lookahead": 16_000}, {"sequence_length": 99}, {}):
        spec = replace(planned(SMALL, **options), profiles=profiles)
        assert (spec.field.future + spec.run_reach) * 6 <= options.get("lookahead", np.inf)
        assert spec.context + 2 * spec.run_reach <= options.get("sequence_length", np.inf)
    assert spec.run_widths == [89]


def test_the_stream_and_an_export_have_the_same_whole_runs(tmp_path):
    model = with_profiles(random_model(SMALL, period=60), shortest_run=420, state_threshold=750)
    (piece,), stream = stretches(600), SlotStream(model.runtime)
    (expected,) = model.predict([readings(piece.mains, 60, "1970-01-01")])
    assert 0.05 < (expected == 0).mean().mean() < 0.95
    rows = [row for n, w in enumerate(piece.mains) for row in stream.push(timedelta(minutes=n), w)]
    np.testing.assert_allclose([row[1:] for _, row in rows + stream.finish()], expected, atol=0.05)
    model.save(tmp_path)
    margin = export(tmp_path, tmp_path / "model.onnx", tile=600)["margin"]
    mains = np.pad(piece.mains, margin, constant_values=np.nan)[None, :, None]
    (found,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"mains": mains})
    np.testing.assert_allclose(found[0], expected, atol=0.05)


@pytest.mark.parametrize("name", ["dish washer", "washing machine", "kettle"])
def test_a_pretrained_model_does_not_invent_what_the_house_lacks(home, name):
    whole, without = disaggregate(home), disaggregate(home["mains"] - home[name])
    assert whole[name].sum() > 0.5 * home[name].sum()
    assert without[name].sum() < 0.15 * home[name].sum()
