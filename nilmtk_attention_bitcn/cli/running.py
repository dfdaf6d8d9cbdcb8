"""What the commands on meter files do with their arguments, and what they print."""

import csv
import math
import sys
from argparse import Namespace
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict, fields

from nilmtk_attention_bitcn.appliances import as_text
from nilmtk_attention_bitcn.files import replacing
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.lines import LineReader, rows_of
from nilmtk_attention_bitcn.meters.meter import Meter
from nilmtk_attention_bitcn.report.household import aligned
from nilmtk_attention_bitcn.report.page import check_price, page
from nilmtk_attention_bitcn.tasks import exporting, writing
from nilmtk_attention_bitcn.tasks.disaggregation import check_no_export, describe, estimate
from nilmtk_attention_bitcn.tasks.evaluation import scores
from nilmtk_attention_bitcn.tasks.live import Estimate, Stream
from nilmtk_attention_bitcn.tasks.models import Loaded, check_can_replace, load_model
from nilmtk_attention_bitcn.tasks.reading import choosing, choosing_known, open_meter


def disaggregate(given: Namespace) -> None:
    splits_parquet = given.out and not given.out.suffix and given.file.suffix == ".parquet"
    if given.file.is_dir() or given.meter_column or given.scheduler or splits_parquet:
        return _fleet(given)
    check_price(given.price)
    if given.price is not None and not given.report:
        raise ValueError("--price is for the page, so give --report too.")
    for path, suffixes in ((given.out, writing.FORMATS), (given.report, writing.PAGES)):
        if path:
            writing.check_destination(path, suffixes, [given.file])
    meter = open_meter(given.file, _hints(given), choosing(()))
    try:
        household = estimate(meter, load_model(given.model, meter.period))
    except ValueError:
        _print_reading(meter, meter.period)
        raise
    with ExitStack() as drafts:
        if given.out:
            draft = drafts.enter_context(replacing(given.out))
            writing.write_table(household.table, draft, given.out.suffix)
        if given.report:
            draft = drafts.enter_context(replacing(given.report))
            draft.write_text(page(household, given.file.name, given.price), encoding="utf-8")
    print(household.summary())
    if written := [str(path) for path in (given.out, given.report) if path]:
        print(f"\nWrote {' and '.join(written)}")


def _fleet(given: Namespace) -> None:
    from nilmtk_attention_bitcn.tasks.fleet import DAILY, ESTIMATES, disaggregate_fleet

    if not given.out or given.out.suffix.lower() in writing.FORMATS or given.report:
        raise ValueError("A fleet needs --out FOLDER, and has no --report.")
    where = {"meter_column": given.meter_column, "scheduler": given.scheduler}
    outcome = disaggregate_fleet(
        given.file, given.out, given.model, **where, **asdict(_hints(given))
    )
    print(
        f"{len(outcome.done)} meters done, {len(outcome.unchanged)} unchanged, "
        f"{len(outcome.failed)} failed. See {given.out / ESTIMATES} and {given.out / DAILY}"
    )
    if outcome.failed:
        faults = "".join(f"\n- {meter}: {why}" for meter, why in sorted(outcome.failed.items()))
        raise ValueError(f"These meters failed:{faults}")


def train(given: Namespace) -> None:
    check_can_replace(given.out, given.model, given.overwrite)
    start = load_model(given.model, None) if given.model else None
    choose = choosing(_appliances(given), _names(start) if start else [])
    meters = [open_meter(file, _hints(given), choose) for file in given.files]
    coarsest = max(meter.period for meter in meters)
    if given.period is not None and (start or not coarsest <= given.period < math.inf):
        raise ValueError(f"--period is for a new model, and at least the files' {coarsest:g} s.")
    period = (
        load_model(given.model, coarsest).predictor.period if start else given.period or coarsest
    )
    tables = [meter.table(period) for meter in meters]
    for meter, table in zip(meters, tables, strict=True):
        _print_reading(meter, period)
        check_no_export(meter, table["mains"], period)

    from nilmtk_attention_bitcn.tasks.training import train

    options = {"lookahead": given.lookahead, "n_epochs": given.epochs, **dict(given.set)}
    folder = train(tables, given.out, given.model, overwrite=given.overwrite, **options)
    print(f"Saved the model in {folder}")


def evaluate(given: Namespace) -> None:
    known = _names(load_model(given.model, None))
    choose = choosing(_appliances(given)) if given.appliance else choosing_known(known)
    for file in given.files:
        meter = open_meter(file, _hints(given), choose)
        model = load_model(given.model, meter.period)
        _print_reading(meter, model.predictor.period)
        table = scores(meter, model)
        header = ["", "MAE, W", "always off", "F1", "daily SAE", "true kWh", "estimated", "rows"]
        rows = [
            [name, *("-" if math.isnan(each) else f"{each:,.2f}" for each in figures), f"{count:,}"]
            for name, *figures, count, _ in table.itertuples()
        ]
        print(aligned([header, *rows]))
        print(
            f"{model.name} trained on these very readings, so it will do worse on others."
            if table["trained_on"].any()
            else f"Scored only on readings that {model.name} did not train on."
        )


def stream(given: Namespace) -> None:
    live, lines = Stream(given.model), None
    table = _StreamTable(live)
    left_out = 0
    for row in rows_of(sys.stdin):
        if lines is None and (lines := LineReader(row, _hints(given))).has_header:
            continue
        try:
            reading = lines.read(row)
            live.check(*reading)
        except ValueError as error:
            left_out += 1
            print(f"Left out {row}: {error}", file=sys.stderr)
        else:
            table.write(live.push(*reading))
    table.write(live.finish())
    if left_out or not table.has_begun:
        raise ValueError(f"Lines left out: {left_out}." if left_out else "No readings came.")


class _StreamTable:
    def __init__(self, live: Stream) -> None:
        self._live, self.has_begun = live, False
        self._writer = csv.writer(sys.stdout, lineterminator="\n")

    def write(self, estimates: Iterable[Estimate]) -> None:
        if (model := self._live.model) and not self.has_begun:
            self.has_begun = True
            print(
                f"Estimates of {model.name} come at most {self._live.delay:,g} s late.",
                file=sys.stderr,
            )
            self._writer.writerow(["time", "mains", *map(writing.as_cell, _names(model))])
        for time, mains, appliances in estimates:
            watts = (mains, *appliances.values())
            self._writer.writerow([time, *("" if math.isnan(w) else round(w, 2) for w in watts)])
        sys.stdout.flush()


def export(given: Namespace) -> None:
    facts = exporting.export(given.model, given.out, tile=given.tile)
    tile, margin, names = facts["tile"], facts["margin"], facts["appliances"]
    rows = [
        ("wrote", str(given.out)),
        ("input", f"(1, {tile + 2 * margin}, 1) watts, every {facts['period_seconds']:g} s"),
        ("margin", f"{margin} samples at each end of the input are context only"),
        ("output", f"(1, {tile}, {len(names)}) watts: {', '.join(names)}"),
    ]
    print(aligned(rows, left=2))


def _hints(given: Namespace) -> Hints:
    hints = {each.name: getattr(given, each.name, None) for each in fields(Hints)}
    if units := hints["unit"]:
        pairs = [unit.rpartition("=") for unit in units]
        if len(units) > 1 and not all(column for column, _, _ in pairs):
            raise ValueError("Give one --unit for all columns, or --unit COLUMN=UNIT for each.")
        hints["unit"] = {column: unit for column, _, unit in pairs} if pairs[0][0] else units[0]
    return Hints(**{name: value for name, value in hints.items() if value is not None})


def _appliances(given: Namespace) -> dict[str, str] | None:
    pairs = (each.partition("=") for each in given.appliance or [])
    return {name: column or name for name, _, column in pairs} or None


def _names(model: Loaded) -> list[str]:
    return [as_text(profile.name) for profile in model.predictor.profiles]


def _print_reading(meter: Meter, period: float) -> None:
    facts = describe(meter, meter.table(period)["mains"], period)
    facts |= {"appliances": ", ".join(meter.appliances)} if meter.appliances else {}
    print(aligned(list(facts.items()), left=2), end="\n\n", flush=True)
