"""estimate from a meter file what each appliance used"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from nilmtk_attention_bitcn.cli.arguments import add_hints, add_model, hints_in
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import check_destination, replacing


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="of one house; or a fleet's folder")
    add("--out", type=Path, help="a .csv, .parquet or .h5 file; for a fleet, a folder")
    add_model(parser)
    add("--report", type=Path, metavar="PAGE.html", help="also write a page with charts")
    meaning = "of a kWh, for the page; repeat it with the time from which each holds"
    add("--price", type=_price, action="append", metavar="[HH:MM=]PRICE", help=meaning)
    add_hints(parser)
    add = parser.add_argument_group("for a fleet").add_argument
    add("--meter-column", metavar="COLUMN", help="of a long table (meter or meter_id)")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler (a local cluster)")


def run(given: Namespace) -> None:
    from nilmtk_attention_bitcn.household import breakdown, disaggregation, page, prices, writing
    from nilmtk_attention_bitcn.household.summary import summary
    from nilmtk_attention_bitcn.meters.reader import choosing, read_house

    files, has_folder = given.files, any(each.is_dir() for each in given.files)
    splits_one = given.out and not given.out.suffix and len(files) == 1
    if has_folder or splits_one or given.meter_column or given.scheduler:
        if len(files) > 1 or not given.out or given.out.suffix.lower() in writing.FORMATS:
            raise InputError("A fleet is one folder or long table, and needs --out FOLDER.")
        if given.report or given.price:
            raise InputError("A fleet has no --report or --price. For one house, name its files.")
        return _fleet(given)
    if given.price and not given.report:
        raise InputError("--price is for the page, so give --report too.")
    bands = prices.price_bands(dict(given.price or []))
    out = given.out and check_destination(given.out, writing.FORMATS, *files)
    report = given.report and check_destination(given.report, page.PAGES, *files)
    house = read_house(files, hints_in(given), choosing(()))
    try:
        result = disaggregation.break_down(house, given.model)
    except InputError:
        print(breakdown.how_it_was_read(house))
        raise
    with ExitStack() as drafts:
        if out:
            writing.write_table(result.table, drafts.enter_context(replacing(out)), out.suffix)
        if report:
            title = files[0].name + (f" and {len(files) - 1} more" if files[1:] else "")
            text = page.page(result, title, bands)
            drafts.enter_context(replacing(report)).write_text(text, "utf-8", "replace")
    print(summary(result))
    if written := [str(path) for path in (out, report) if path]:
        print(f"\nWrote {' and '.join(written)}")


def _price(text: str) -> tuple[str, float]:
    time, _, amount = text.rpartition("=")
    try:
        return time or "00:00", float(amount.replace(",", "."))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not like 0.30 or 23:00=0.10") from None


def _fleet(given: Namespace) -> None:
    from nilmtk_attention_bitcn.household.fleet import disaggregate_fleet
    from nilmtk_attention_bitcn.household.fleet_results import DAILY, ESTIMATES, Results

    with Results(given.out.expanduser()).stale_on_failure():
        hints = asdict(hints_in(given))
    where = {"meter_column": given.meter_column, "scheduler": given.scheduler}
    ends = disaggregate_fleet(given.files[0], given.out, given.model, **where, **hints)
    print(
        f"{len(ends.done)} meters done, {len(ends.unchanged)} unchanged, "
        f"{len(ends.failed)} failed. See {given.out / ESTIMATES} and {given.out / DAILY}"
    )
    if ends.failed:
        faults = "".join(f"\n- {meter}: {why}" for meter, why in sorted(ends.failed.items()))
        raise InputError(
            f"These meters failed, and their earlier results are marked stale:{faults}"
        )
