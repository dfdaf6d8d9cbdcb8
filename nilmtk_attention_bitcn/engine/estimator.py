"""Training a model, on plain pandas objects."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data import replay
from nilmtk_attention_bitcn.data.crops import Crops
from nilmtk_attention_bitcn.data.holdout import hold_out
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.profiles import thresholds
from nilmtk_attention_bitcn.data.runs import runs_table
from nilmtk_attention_bitcn.data.series import Stretch
from nilmtk_attention_bitcn.data.simulator.teaching import MadeUpHomes
from nilmtk_attention_bitcn.engine import preparation, saving
from nilmtk_attention_bitcn.engine.adaptation import adapted
from nilmtk_attention_bitcn.engine.compilations import keep_compilations
from nilmtk_attention_bitcn.engine.conformance import reach_fault
from nilmtk_attention_bitcn.engine.devices import choose_device
from nilmtk_attention_bitcn.engine.model import Model, columns_of
from nilmtk_attention_bitcn.engine.schedule import Schedule, schedule
from nilmtk_attention_bitcn.engine.sizing import SETTINGS
from nilmtk_attention_bitcn.engine.spec import ModelSpec
from nilmtk_attention_bitcn.engine.training import Trainer
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import PathName
from nilmtk_attention_bitcn.meters.notes import read_runs
from nilmtk_attention_bitcn.networks.base import Network, as_network


class Estimator:
    """Trains a `Model`, and estimates with it what each appliance used.

    Args:
        network: the trunk to train, such as `AttentionBiTCNNetwork()`.
        options: those of docs/options.md.
    """

    def __init__(self, network: Network, options: Options | None = None) -> None:
        self.network, self.options = as_network(network), options or Options()
        keep_compilations()
        self.device = choose_device(self.options.device)
        self.trained: Model | None = None
        self.trainer: Trainer | None = None
        self.should_stop = False
        """Set during a fit, this ends it after the present step, with the best weights so far."""
        self._earlier_chunks: list[Stretch] = []
        if self.options.pretrained_model_path:
            self.load(self.options.pretrained_model_path)
        if self.options.save_model_path:
            saving.check_can_save(Path(self.options.save_model_path).expanduser())
        if idle := self._idle_options():
            warnings.warn(f"These options have no effect here: {', '.join(idle)}.", stacklevel=3)

    @property
    def model(self) -> Model:
        if self.trained is None:
            raise RuntimeError(
                "The model is not trained. Fit it on data that has usable rows, or load a saved "
                "one with pretrained_model_path."
            )
        return self.trained

    def fit(
        self, houses: Sequence[House], validation: Sequence[House] = (), period: float | None = None
    ) -> None:
        """Train, going on from any earlier fit.

        Args:
            houses: those to train on.
            validation: those that choose the epoch. Without any, rows are held out.
            period: seconds a sample, for a new model. The coarsest house's by default.
        """
        period, names = self._period(houses, period), self._names(houses)
        if period is None or not any(house.has_labels for house in houses):
            raise InputError(
                "There are no usable rows to train on: no house has both appliance readings and "
                "enough mains readings to show a sample period."
            )
        by_house = preparation.usable_stretches(houses, period, names, "training")
        others = preparation.usable_stretches(validation, period, names, "validation")
        training, held_out = ([s for house in each for s in house] for each in (by_house, others))
        spec, made_up = self._spec(houses, period, names, by_house, is_chunk=False), None
        if not validation:
            fraction = self.options.validation_fraction
            training, held_out = hold_out(by_house, fraction, thresholds(spec.profiles))
        if self.options.n_epochs == 0:
            return
        if spec.recipe.simulated_share and not self.trained:  # Or it knows what they teach.
            spec, made_up = preparation.with_made_up_homes(spec, by_house)
        steps = schedule(spec, self.options, sum(map(len, training)), chunk=False)
        spec = preparation.with_footprints(spec, [*by_house, *others])
        self._train(spec, steps, training, held_out, made_up)
        self.model.warn_of_the_never_on()

    def fit_chunk(self, houses: Sequence[House]) -> None:
        """Train briefly on `houses`, one chunk of a larger data set. An empty chunk is skipped."""
        if (period := self._period(houses)) is None:
            return
        names = self._names(houses)
        by_house = [preparation.labelled_stretches(house, period, names) for house in houses]
        if chunk := [stretch for house in by_house for stretch in house]:
            stretches = [*(each.widened(len(names)) for each in self._earlier_chunks), *chunk]
            spec = self._spec(houses, period, names, [stretches], is_chunk=True)
            steps = schedule(spec, self.options, sum(map(len, chunk)), chunk=True)
            self._train(preparation.with_footprints(spec, by_house), steps, stretches)
            self._earlier_chunks = replay.remembered(stretches, self.model.spec.steps_trained)

    def adapt(
        self,
        houses: Sequence[House],
        absent: Sequence[Name] = (),
        runs: PathName | pd.DataFrame | None = None,
    ) -> None:
        """Learn one house from the mains of `houses`, its recordings. See `adapt` for the rest."""
        notes = (
            None if runs is None else read_runs(runs, houses[0].zone, self.model.spec.appliances)
        )
        self.trained, self.trainer = adapted(self.model, houses, absent, notes, self.options), None
        if self.options.save_model_path:
            self.save(self.options.save_model_path)

    def predict(self, mains: pd.Series) -> pd.DataFrame:
        """Watts on the index of `mains`, a column an appliance. NaN inside long gaps."""
        return self.model.predict([mains], self.options.appliances)[0]

    def states(self, mains: pd.Series) -> pd.DataFrame:
        """Whether each appliance is on, at its learned threshold. NA inside long gaps."""
        watts = self.predict(mains)
        limits = {each.name: each.state_threshold for each in self.model.spec.profiles}
        is_on = watts >= np.array([limits[name] for name in watts], np.float32)
        return is_on.astype("boolean").mask(watts.isna())

    def runs(self, mains: pd.Series) -> pd.DataFrame:
        """A row for each spell in which an appliance is on: appliance, start, end, energy_kwh."""
        spec, house = self.model.spec, House.of(mains)
        runs = runs_table(self.model.estimate([house])[0], spec.profiles, spec.period, house.zone)
        wanted = self.options.appliances or spec.appliances
        return runs[runs["appliance"].isin(wanted)].reset_index(drop=True)

    def save(self, folder: PathName) -> None:
        self.model.save(folder)

    def load(self, folder: PathName) -> None:
        model = Model.load(folder, self.device)
        if not (network := model.spec.network).is_variant_of(self.network):
            raise InputError(
                f"The model in {folder} is another network: {str(network)[:200]}. "
                "Load it with the class that saved it."
            )
        self.trained, self.trainer, self._earlier_chunks = model, None, []

    def _period(self, houses: Sequence[House], wanted: float | None = None) -> float | None:
        """The model's, or else the coarsest house's, which all can be resampled to."""
        periods = (house.period for house in houses if house.period and house.has_labels)
        return self.trained.spec.period if self.trained else wanted or max(periods, default=None)

    def _names(self, houses: Sequence[House]) -> list[Name]:
        known = self.trained.spec.appliances if self.trained else []
        names = [*dict.fromkeys([*known, *(name for each in houses for name in each.appliances)])]
        columns_of(self.options.appliances or [], names)
        return names

    def _spec(
        self,
        houses: Sequence[House],
        period: float,
        names: Sequence[Name],
        by_house: Sequence[Sequence[Stretch]],
        *,
        is_chunk: bool,
    ) -> ModelSpec:
        stretches = [stretch for house in by_house for stretch in house]
        if self.trained:
            return preparation.with_profiles(self.trained.spec, names, stretches, self.options)
        spec = preparation.new_spec(self.network, self.options, period, by_house, is_chunk=is_chunk)
        if not (spec.network.is_built_in() or spec.slides) and (fault := reach_fault(spec.network)):
            warnings.warn(f"{fault} Until then, estimates depend on the tiles.", stacklevel=3)
        column = next(house.mains[0].column for house in houses if house.has_labels)
        spec = replace(spec, mains_column=column)
        return preparation.with_profiles(spec, names, stretches, self.options)

    def _train(
        self,
        spec: ModelSpec,
        steps: Schedule,
        training: Sequence[Stretch],
        validation: Sequence[Stretch] = (),
        made_up: MadeUpHomes | None = None,
    ) -> None:
        trainer, earlier = self.trainer, self.trained
        if not (trainer and earlier and earlier.spec.appliances == spec.appliances):
            trainer = Trainer(spec, self.options, self.device)
        trainer.start_from(spec, earlier.weights if earlier else {})
        training = preparation.with_own_labels(earlier, training) if earlier else training
        crops = Crops(training, thresholds(spec.profiles), spec.period, spec.recipe, made_up)
        self.trained = trainer.fit(crops, validation, steps, lambda: self.should_stop)
        self.trainer = trainer
        if self.options.save_model_path:
            self.trained.save(self.options.save_model_path)

    def _idle_options(self) -> list[str]:
        options, spec = self.options, self.trained.spec if self.trained else None
        windowed = bool(spec.window if spec else options.windowed)
        idle = ["samples_per_step" if windowed else "batch_size"]
        if spec or options.chosen_recipe.head != "z-score":
            idle += ["mains_mean", "mains_std", "appliance_params"]
        if spec:
            idle += ["sequence_length", "lookahead", *SETTINGS]
            idle += [] if options.windowed == windowed else ["windowed"]
            idle += [] if options.recipe in (spec.recipe, spec.recipe.name) else ["recipe"]
        return [name for name in idle if getattr(options, name) not in (None, {})]
