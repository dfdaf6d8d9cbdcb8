"""estimate from a meter file what each appliance used"""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from nilmtk_attention_bitcn.cli.arguments import add_hints, add_model, hints_in
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import check_destination, replacing


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help="CSV, Parquet or NILMTK HDF5; or a folder, for a fleet")
    add("--out", type=Path, help="a .csv, .parquet or .h5 file; for a fleet, a folder")
    add_model(parser)
    add("--report", type=Path, metavar="PAGE.html", help="also write a page with charts")
    add("--price", type=float, help="of a kWh, for the page")
    add_hints(parser)
    add = parser.add_argument_group("for a fleet").add_argument
    add("--meter-column", metavar="COLUMN", help="of a Parquet data set (meter or meter_id)")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler (a local cluster)")


def run(given: Namespace) -> None:
    from nilmtk_attention_bitcn.engine.model import model_for
    from nilmtk_attention_bitcn.household import breakdown, disaggregation, page, writing
    from nilmtk_attention_bitcn.meters.reader import choosing, read_house

    splits_parquet = given.out and not given.out.suffix and given.file.suffix == ".parquet"
    if given.file.is_dir() or given.meter_column or given.scheduler or splits_parquet:
        if not given.out or given.out.suffix.lower() in writing.FORMATS or given.report:
            raise InputError("A fleet needs --out FOLDER, and has no --report.")
        return _fleet(given)
    page.check_price(given.price)
    if given.price is not None and not given.report:
        raise InputError("--price is for the page, so give --report too.")
    out = given.out and check_destination(given.out, writing.FORMATS, given.file)
    report = given.report and check_destination(given.report, page.PAGES, given.file)
    house = read_house(given.file, hints_in(given), choosing(()))
    try:
        result = disaggregation.break_down(house, model_for(given.model, house.period))
    except InputError:
        print(breakdown.how_it_was_read(house))
        raise
    with ExitStack() as drafts:
        if out:
            writing.write_table(result.table, drafts.enter_context(replacing(out)), out.suffix)
        if report:
            text = page.page(result, given.file.name, given.price)
            drafts.enter_context(replacing(report)).write_text(text, encoding="utf-8")
    print(result.summary())
    if written := [str(path) for path in (out, report) if path]:
        print(f"\nWrote {' and '.join(written)}")


def _fleet(given: Namespace) -> None:
    from nilmtk_attention_bitcn.household.fleet import DAILY, ESTIMATES, disaggregate_fleet

    where = {"meter_column": given.meter_column, "scheduler": given.scheduler}
    ends = disaggregate_fleet(
        given.file, given.out, given.model, **where, **asdict(hints_in(given))
    )
    print(
        f"{len(ends.done)} meters done, {len(ends.unchanged)} unchanged, "
        f"{len(ends.failed)} failed. See {given.out / ESTIMATES} and {given.out / DAILY}"
    )
    if ends.failed:
        faults = "".join(f"\n- {meter}: {why}" for meter, why in sorted(ends.failed.items()))
        raise InputError(
            f"These meters failed, and their earlier results are marked stale:{faults}"
        )
