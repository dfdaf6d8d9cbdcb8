"""Small networks and tables. Two blocks compile in a fraction of the time that eight take."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.config import Options, ZScore
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.data.series import Stretch
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.engine.keras_model import KerasModel
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.engine.sizing import plan
from nilmtk_attention_bitcn.engine.tiling import predict
from nilmtk_attention_bitcn.networks.attention_bitcn import AttentionBiTCNNetwork

SMALL = AttentionBiTCNNetwork(filters=12, dilations=(1, 8), heads=0)
QUICK = {"n_epochs": 1, "steps_per_epoch": 200, "verbose": False}


def estimator(network=SMALL, **options):
    return Estimator(network, Options(**QUICK | options))


def fitted(table, network=SMALL, **options):
    model = estimator(network, **options)
    model.fit([House.from_table(table)])
    return model


def planned(network, period=6, **options):
    return plan(network, Options(**options), period)


def random_model(network, period=6, **options):
    """Untrained, with weights that make every input matter."""
    profiles = tuple(Profile(name, ZScore(500, 100), peak=1e5) for name in ("kettle", "fridge"))
    spec = replace(planned(network, period, **options), mains=ZScore(500, 500), profiles=profiles)
    weights = KerasModel(spec).learned()
    weights["head.kernel"] = noise(*weights["head.kernel"].shape) / 20
    weights["head.bias"] = np.full_like(weights["head.bias"], 3)
    return Model(spec, weights)


def on_keras(model, mains, output="watts"):
    """For (batch, time, 1), with the samples at each end that saw padding."""
    return np.array(model.on_keras()(mains)[output])


def tiled(model, pieces, tile=8192):
    model.runtime.tile = tile
    return predict(model.runtime, pieces)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype("float32")


def stretches(*lengths):
    return [
        Stretch(0, np.abs(noise(length, seed=length)) * 800, np.empty((length, 0)))
        for length in lengths
    ]


def readings(values, period=6, start="2024-01-01", name=None, tz="UTC"):
    index = pd.date_range(start, periods=len(values), freq=pd.Timedelta(seconds=period), tz=tz)
    return pd.Series(values, index, dtype="float32", name=name)


def share_of_always_off(truth, estimate):
    """The MAE, where saying 0 W scores 1."""
    return np.abs(np.asarray(truth) - np.asarray(estimate)).mean() / np.asarray(truth).mean()


def same_weights(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[k], second[k]) for k in first)
