"""Made-up homes to train on, labelled as the user's own houses are."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from nilmtk_attention_bitcn.appliances import SYNONYMS, Name, appliance_type
from nilmtk_attention_bitcn.data.profiles import Profile, typical_run
from nilmtk_attention_bitcn.data.series import Stretch, Watts
from nilmtk_attention_bitcn.data.simulator.homes import DAY, draw_loads, metered, used
from nilmtk_attention_bitcn.data.simulator.kinds import KINDS, Kind
from nilmtk_attention_bitcn.data.simulator.meter import Floats, Meter

POOL = 48
CROPS_A_HOME = 12
MACHINES_COMPARED = 16
ALIKE = np.log([1.3, 2.2])
"""Two machines are alike within these ratios of their power, and of their runs' length."""
STANDING_IN = ("tumble dryer", "water heater", "oven", "electric shower", "heat pump")
"""Large loads that share a plug or a circuit with another appliance, and so get its name."""

_KIND_NAMES = SYNONYMS | {
    "refrigerator": "fridge",
    **dict.fromkeys(["washer", "clothes washer"], "washing machine"),
    **dict.fromkeys(["dryer", "clothes dryer"], "tumble dryer"),
    "electric oven": "oven",
    "electric vehicle": "car charger",
}


@dataclass
class MadeUpHomes:
    """An endless supply. Each home serves a few crops, and then gives way to a new one."""

    columns: Sequence[Sequence[str]]
    """For each appliance, the kinds that are labelled as it. With none, it has no labels."""
    period: float
    american_share: float = 0.5
    kinds: Sequence[Kind] = KINDS
    _pool: list[Stretch] = field(default_factory=list)

    @classmethod
    def like(
        cls, houses: Sequence[Sequence[Stretch]], profiles: Sequence[Profile], period: float
    ) -> "MadeUpHomes":
        """Homes of the region that these houses look like, in which no label contradicts theirs.

        An appliance is taught by the kind of its name only if some house's is like one. If none is,
        that kind is left out of the homes. Where a house's is far too large for its name, as a
        "washing machine" that is a dryer, the kind that it is like gets its label too.
        """
        rng, columns, votes = np.random.default_rng(0), [], np.array([0.25, 0.25])
        names, unwanted = [_kind_named(each.name) for each in profiles], {"freezer"}
        by_name = {kind.name: kind for kind in KINDS}
        compared = {
            name: _signatures(by_name[name], period, rng)
            for name in by_name
            if name in names or name in STANDING_IN
        }
        for column, (name, profile) in enumerate(zip(names, profiles, strict=True)):
            taught = set()
            for house in houses if name in by_name else ():
                pieces = [each.appliances[:, column] for each in house]
                if (own := _signature(pieces, profile.threshold, period)) is None:
                    continue
                near = {n: abs(signatures - own) < ALIKE for n, signatures in compared.items()}
                alike = {n: each.all(axis=-1).mean(axis=-1) for n, each in near.items()}
                others = [n for n in STANDING_IN if alike[n].any() and n not in names]
                if alike[name].any():
                    taught.add(name)
                    votes += alike[name] / alike[name].sum()
                elif others and own[0] > compared[name][..., 0].max() + ALIKE[0]:
                    taught.add(max(others, key=lambda n: alike[n].sum()))
            columns.append(sorted(taught) if name in taught and names.count(name) == 1 else [])
            unwanted |= set() if columns[-1] else {name, *taught}
        kinds = [kind for kind in KINDS if kind.name not in unwanted]
        kinds = [replace(k, owned=(max(k.owned),) * 2) if k.name in names else k for k in kinds]
        odds = votes**2
        return cls(columns, period, float(odds[1] / odds.sum()), kinds)

    @property
    def taught_share(self) -> float:
        return sum(map(bool, self.columns)) / len(self.columns)

    def draw(self, rows: int, rng: Generator) -> Stretch:
        """A home of at least so many rows."""
        if len(self._pool) < 4 or rng.random() * CROPS_A_HOME < 1:
            self._pool = [*self._pool[1 - POOL :], self.new_home(rows, rng)]
        return self._pool[rng.integers(len(self._pool))]

    def new_home(self, rows: int, rng: Generator) -> Stretch:
        rows = max(rows, int(min(2 * DAY, 30_000 * self.period) / self.period))
        loads = draw_loads(
            self.kinds, bool(rng.random() < self.american_share), rows * self.period, rng
        )
        meter = Meter.draw(rng, self.period)
        mains, labels = metered(loads, self.columns, meter, rows, self.period, rng)
        labels[:, [not names for names in self.columns]] = np.nan
        return Stretch(0, mains.astype(np.float32), labels.astype(np.float32))


def _kind_named(name: Name) -> str:
    spelling = appliance_type(name).lower().replace("_", " ").strip()
    return _KIND_NAMES.get(spelling, spelling)


def _signature(pieces: Sequence[Watts], threshold: float, period: float) -> Floats | None:
    """The logarithms of a machine's working power, and of how long it works at a time."""
    run = typical_run(pieces, threshold, period)
    run = run and typical_run(pieces, max(threshold, run[0] / 5), period)
    return np.log(run) if run else None


def _signatures(kind: Kind, period: float, rng: Generator) -> Floats:
    """Those of some made-up machines, as (region, machine, signature)."""
    seconds, step = max(DAY, 100 * period), max(period, 10)

    def one(american: bool) -> Floats:
        load = used(kind, kind.maker(rng, american), seconds, rng, 2)
        _, watts = metered([load], [[kind.name]], Meter(), int(seconds / step), step, rng)
        signature = _signature([watts[:, 0].astype(np.float32)], 15, step)
        return np.zeros(2) if signature is None else signature

    return np.array([[one(each) for _ in range(MACHINES_COMPARED)] for each in (False, True)])
