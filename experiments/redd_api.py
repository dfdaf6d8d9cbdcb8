"""Attention-bitcn and its ablations on REDD: python experiments/redd_api.py redd.h5

The paper also trains on houses 4 and 6. They lack some of the appliances, which NILMTK's API
cannot express, so this trains on the three houses that have all four. redd.toml has all five.
"""

import sys

from nilmtk.api import API

from nilmtk_attention_bitcn import (
    AlwaysOff,
    AttentionBiTCN,
    AttentionBiTCNNoAttention,
    AttentionBiTCNNoGeLU,
)

path = sys.argv[1] if len(sys.argv) > 1 else "redd.h5"
spring = {"start_time": "2011-04-01", "end_time": "2011-07-01"}
options = {"n_epochs": 5}  # A third of the default budget, to train three models in minutes.

experiment = {
    "power": {"mains": ["apparent"], "appliance": ["active"]},
    "sample_rate": 6,
    "appliances": ["fridge", "microwave", "dish washer", "washing machine"],
    "methods": {
        "Attention-bitcn": AttentionBiTCN(options),
        "w/o attention": AttentionBiTCNNoAttention(options),
        "w/o GeLU": AttentionBiTCNNoGeLU(options),
        "always off": AlwaysOff(),
    },
    "train": {"datasets": {"REDD": {"path": path, "buildings": {2: spring, 3: spring, 5: spring}}}},
    "test": {
        "datasets": {"REDD": {"path": path, "buildings": {1: spring}}},
        "metrics": ["mae", "sae", "precision", "recall", "accuracy", "f1"],
    },
}

api = API(experiment)
