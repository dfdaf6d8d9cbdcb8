"""One model's whole life on plain pandas objects: fit, predict, save and load."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import keras
import pandas as pd
from tqdm.auto import tqdm

from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data import replay, series
from nilmtk_attention_bitcn.data.footprints import Footprint
from nilmtk_attention_bitcn.data.houses import House, hold_out
from nilmtk_attention_bitcn.data.profiles import Profile, thresholds
from nilmtk_attention_bitcn.data.series import Stretch
from nilmtk_attention_bitcn.engine import preparation, saving
from nilmtk_attention_bitcn.engine.blueprint import Blueprint, plan
from nilmtk_attention_bitcn.engine.devices import Hardware, choose_device
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.engine.predictor import Predictor, check_known, name_the_never_on
from nilmtk_attention_bitcn.engine.schedule import schedule
from nilmtk_attention_bitcn.engine.training import train, undone_on_failure
from nilmtk_attention_bitcn.networks.base import Network
from nilmtk_attention_bitcn.recipes import RECIPES, Recipe


class Estimator:
    """Trains any network, and estimates from the mains what each appliance used."""

    def __init__(self, network: Network, options: Options | None = None) -> None:
        self.network, self.options = network, options or Options()
        self.device = choose_device(self.options.device)
        self._hardware = Hardware(self.device, self.options.mixed_precision)
        self.validation_errors: list[float] = []
        self.should_stop = False
        """Set during a fit, this ends it after the present step, with the best weights so far."""
        self._model: Model | None = None
        self._earlier_chunks: list[Stretch] = []
        if self.options.pretrained_model_path:
            self.load(self.options.pretrained_model_path)
        if self.options.save_model_path:
            saving.check_can_save(Path(self.options.save_model_path).expanduser())
        if idle := self._idle_options():
            warnings.warn(f"These options have no effect here: {', '.join(idle)}.", stacklevel=3)

    @property
    def is_trained(self) -> bool:
        return self._model is not None

    @property
    def model(self) -> Model:
        if self._model is None:
            raise RuntimeError(
                "The model is not trained. Fit it on data that has usable rows, or load a saved "
                "one with pretrained_model_path."
            )
        return self._model

    @property
    def blueprint(self) -> Blueprint:
        return self.model.blueprint

    @property
    def recipe(self) -> Recipe:
        """The options', unless a loaded model was made under the other."""
        asked = self.options.recipe or "default"
        recipe = RECIPES[asked] if isinstance(asked, str) else asked
        made_under = self.blueprint.recipe if self.is_trained else recipe.name
        recipe = recipe if recipe.name == made_under else RECIPES[made_under]
        return replace(recipe, n_epochs=self.network.paper_epochs) if recipe.is_paper else recipe

    def fit(self, houses: Sequence[House], validation: Sequence[House] = ()) -> None:
        """Train, going on from any earlier fit. Without `validation`, rows are held out."""
        preparation.check_houses(houses, "training")
        preparation.check_houses(validation, "validation")
        period = self._period(houses)
        if period is None or not any(house.has_readings for house in houses):
            raise ValueError(
                "There are no usable rows to train on: no house has both appliance readings and "
                "enough mains readings to show a sample period."
            )
        profiles = self._profiles(houses)
        names = [profile.name for profile in profiles]
        by_house = preparation.usable_stretches(houses, names, period, "training")
        stretches = [stretch for house in by_house for stretch in house]
        profiles = preparation.updated_profiles(profiles, stretches, self.options, self.recipe)
        if validation:
            others = preparation.usable_stretches(validation, names, period, "validation")
            held_out = [stretch for house in others for stretch in house]
            by_house += others
        else:
            fraction = self.options.validation_fraction
            stretches, held_out = hold_out(by_house, fraction, thresholds(profiles))
        if self.options.n_epochs != 0:
            self._train(houses, period, profiles, stretches, held_out, chunk_rows=None)
            self._finish(by_house)
            name_the_never_on(self.blueprint.profiles)

    def fit_chunk(self, houses: Sequence[House]) -> None:
        """Train briefly on one chunk of a larger data set. An empty chunk is skipped."""
        preparation.check_houses(houses, "training")
        period = self._period(houses)
        if period is None:
            return
        profiles = self._profiles(houses)
        names = [profile.name for profile in profiles]
        by_house = [house.stretches(names, period, "the chunk") for house in houses]
        chunk = [stretch for house in by_house for stretch in house]
        if not chunk:
            return
        stretches = [*(each.widened(len(names)) for each in self._earlier_chunks), *chunk]
        profiles = preparation.updated_profiles(profiles, stretches, self.options, self.recipe)
        self._train(houses, period, profiles, stretches, [], chunk_rows=sum(map(len, chunk)))
        self._earlier_chunks = replay.remembered(stretches, self.blueprint.steps_trained)
        self._finish(by_house)

    @property
    def predictor(self) -> Predictor:
        return Predictor(self.model.runtime, self.options.appliances)

    def predict(self, mains: pd.Series) -> pd.DataFrame:
        """Watts on the input's index, a column an appliance. NaN inside long gaps."""
        return self.predictor.predict(mains)

    def states(self, mains: pd.Series) -> pd.DataFrame:
        return self.predictor.states(mains)

    def runs(self, mains: pd.Series) -> pd.DataFrame:
        return self.predictor.runs(mains)

    def has_seen(self, mains: pd.Series) -> bool:
        """Whether the model trained or validated on an hour or more of these readings."""
        if not self.is_trained:
            return False
        stretches = series.to_stretches(mains, self.blueprint.period)
        return any(footprint.is_in(stretches) for footprint in self.blueprint.footprints)

    def save(self, folder: str | PathLike[str]) -> None:
        saving.save(self.model, Path(folder).expanduser())

    def load(self, folder: str | PathLike[str]) -> None:
        with keras.device(self.device):
            model = saving.load(folder, self._hardware)
        if not self.network.is_variant_of(model.blueprint.network):
            raise ValueError(
                f"The model in {folder} is another network: {model.blueprint.network}. "
                "Load it with the class that saved it."
            )
        self._model, self._earlier_chunks = model, []

    def _period(self, houses: Sequence[House]) -> float | None:
        return self.blueprint.period if self.is_trained else preparation.common_period(houses)

    def _profiles(self, houses: Sequence[House]) -> tuple[Profile, ...]:
        """Those of the known appliances, then blank ones for any that are new."""
        known = {each.name: each for each in self.blueprint.profiles} if self.is_trained else {}
        names = dict.fromkeys([*known, *(name for house in houses for name in house.appliances)])
        check_known(self.options.appliances or [], list(names))
        return tuple(known.get(name, Profile(name)) for name in names)

    def _train(
        self,
        houses: Sequence[House],
        period: float,
        profiles: tuple[Profile, ...],
        training: Sequence[Stretch],
        validation: Sequence[Stretch],
        *,
        chunk_rows: int | None,
    ) -> None:
        options, recipe, is_chunk = self.options, self.recipe, chunk_rows is not None
        with keras.device(self.device), undone_on_failure(self._model):
            if self._model is None:
                mains = next(house.mains for house in houses if house.has_readings)
                blueprint = replace(
                    plan(self.network, options, recipe, period),
                    mains_column=preparation.column_name(mains),
                    mains=preparation.mains_z_score(training, options),
                    profiles=profiles,
                )
                model = Model(blueprint, options.seed, self._hardware)
            else:
                training = preparation.with_own_labels(self._model, training)
                model = self._model.with_profiles(profiles, options.seed)
            rows = chunk_rows or sum(map(len, training))
            steps = schedule(model.blueprint, options, recipe, rows, chunk=is_chunk)
            with tqdm(
                desc=f"Training with {keras.backend.backend()} on {self.device}",
                total=steps.steps,
                unit="step",
                mininterval=1,
                leave=not is_chunk,
                disable=not options.verbose,
            ) as bar:
                errors = train(
                    model,
                    training,
                    validation,
                    recipe,
                    steps,
                    options.seed,
                    bar,
                    lambda: self.should_stop,
                )
        self._model, self.validation_errors = model, errors

    def _finish(self, by_house: Sequence[Sequence[Stretch]]) -> None:
        blueprint = self.blueprint
        new = [Footprint.of(house, blueprint.period) for house in by_house if house]
        footprints = tuple(dict.fromkeys([*blueprint.footprints, *new]))
        self.model.blueprint = replace(blueprint, footprints=footprints)
        if self.options.save_model_path:
            self.save(self.options.save_model_path)

    def _idle_options(self) -> list[str]:
        options = self.options
        windowed = self.blueprint.window if self.is_trained else options.windowed
        idle = ["samples_per_step"] if windowed else ["batch_size"]
        if self.is_trained or not self.recipe.is_paper:
            idle += ["mains_mean", "mains_std", "appliance_params"]
        if self.is_trained:
            idle += ["sequence_length", "lookahead", "filters"]
            idle += ["windowed"] * (options.windowed != bool(windowed))
            idle += ["recipe"] * (
                getattr(options.recipe, "name", options.recipe) != self.recipe.name
            )
        return options.given(*idle)
