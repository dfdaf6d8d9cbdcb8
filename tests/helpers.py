"""Small networks and tables. Two blocks compile in a fraction of the time that eight take."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.profiles import Profile, ZScore
from nilmtk_attention_bitcn.data.series import Stretch
from nilmtk_attention_bitcn.engine.blueprint import plan
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.engine.prediction import predict
from nilmtk_attention_bitcn.networks.attention_bitcn import AttentionBiTCNNetwork
from nilmtk_attention_bitcn.recipes import RECIPES

SMALL = AttentionBiTCNNetwork(filters=12, dilations=(1, 8), heads=0)
QUICK = {"n_epochs": 1, "steps_per_epoch": 200, "verbose": False}


def estimator(network=SMALL, **options):
    return Estimator(network, Options(**QUICK | options))


def fitted(table, network=SMALL, **options):
    model = estimator(network, **options)
    model.fit([House.from_table(table)])
    return model


def random_model(network, period=6, **options):
    """Untrained, with weights that make every input matter."""
    options = Options(**options)
    blueprint = plan(network, options, RECIPES[options.recipe or "default"], period)
    profiles = tuple(Profile(name, ZScore(500, 100), peak=1e5) for name in ("kettle", "fridge"))
    model = Model(replace(blueprint, mains=ZScore(500, 500), profiles=profiles))
    rng = np.random.default_rng(0)
    weights = dict(model.weights())
    weights["head.kernel"] = rng.normal(0, 0.05, weights["head.kernel"].shape).astype("float32")
    weights["head.bias"] = np.full_like(weights["head.bias"], 3)
    model.set_weights(weights)
    return model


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
