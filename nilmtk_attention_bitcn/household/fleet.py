"""Many meters on Dask, each to a Parquet file of its own.

A meter's file is written in one step, with its daily energy and a fingerprint of all that it was
made from. So a rerun, or a task that runs twice, loses and doubles nothing.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import pandas as pd
import pyarrow.parquet
from tqdm.auto import tqdm

from nilmtk_attention_bitcn.engine import presets, saving
from nilmtk_attention_bitcn.engine.model import model_for
from nilmtk_attention_bitcn.engine.onnx.runtime import usable_cores
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import PathName, check_writable, replacing, write
from nilmtk_attention_bitcn.household.disaggregation import break_down
from nilmtk_attention_bitcn.household.fleet_sources import find_fleet
from nilmtk_attention_bitcn.household.writing import as_arrow
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.reader import choosing, read_house

ESTIMATES, DAILY, PART, STALE = "estimates", "daily_kwh.parquet", "part.parquet", "_stale.txt"


@dataclass
class Outcome:
    done: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    """Why, by meter."""


def disaggregate_fleet(
    source: PathName,
    out: PathName,
    model: PathName | None = None,
    *,
    meter_column: str | None = None,
    scheduler: str | None = None,
    **hints: Any,
) -> Outcome:
    """Estimate every meter that has changed, and say which are done, unchanged and failed.

    Args:
        source: a folder of meter files, or a Parquet data set with a meter column.
        out: the folder of results.
        model: a saved model's folder or a pretrained model's name. The readings choose by default.
        meter_column: that of a data set, if it is not `meter` or `meter_id`.
        scheduler: the address of a Dask scheduler, in place of a local cluster.
        hints: as for `read_meter`.
    """
    source, out = (Path(each).expanduser().resolve() for each in (source, out))
    if (
        out.is_relative_to(source)
        or source.is_relative_to(out / ESTIMATES)
        or source == out / DAILY
    ):
        raise InputError(f"The output, {out}, must be apart from the input.")
    check_writable(out)
    given, folders = (
        Hints(**hints),
        [*map(presets.model_folder, [model] if model else presets.PERIODS)],
    )
    # A damaged model is then one error. A worker imports the network's class by receiving it.
    network = type(model_for(model, None).spec.network)
    model = folders[0].resolve() if model and folders[0].parent != presets.PRETRAINED else model
    settings, fleet = (
        repr((given, [*map(saving.digest, folders)])),
        find_fleet(source, meter_column),
    )
    outcome, wanted = Outcome(), {}
    for meter, version in fleet.versions().items():
        fingerprint = hashlib.sha256(f"{settings}{version}".encode()).hexdigest()
        if _record(_part(out, meter)).get("fingerprint") == fingerprint:
            outcome.unchanged.append(meter)
            _part(out, meter).with_name(STALE).unlink(missing_ok=True)
        else:
            wanted[meter] = fingerprint
    with ExitStack() as stack:
        # The cluster comes first, so that a run without one fails at once and writes nothing.
        client = stack.enter_context(_client(scheduler, len(wanted))) if wanted else None
        stack.callback(_gather, out)
        for meter in wanted:
            _mark_stale(_part(out, meter), "Its rerun has not finished.")
        jobs = (
            (meter, (readings, given, model, _part(out, meter), wanted[meter], network))
            for meter, readings in stack.enter_context(closing(fleet.readings(wanted)))
        )
        for meter, fault in _run_all(jobs, len(wanted), client) if wanted else ():
            if fault:
                outcome.failed[meter] = fault
                _mark_stale(_part(out, meter), fault)
            else:
                outcome.done.append(meter)
    return outcome


def run_meter(
    readings: Any, hints: Hints, model: PathName | None, part: Path, fingerprint: str, _: type
) -> None:
    house = read_house(readings, hints, choosing(()))
    breakdown = break_down(house, model_for(model, house.period))
    table, daily = breakdown.table, breakdown.daily_kwh()
    days = daily.set_axis(daily.index.strftime("%Y-%m-%d")).to_dict("split")
    record = json.dumps({"fingerprint": fingerprint, "daily": days})
    rows = as_arrow(table.tz_convert("UTC") if table.index.tz else table)
    with replacing(part) as draft:
        pyarrow.parquet.write_table(rows.replace_schema_metadata({"record": record}), draft)
    part.with_name(STALE).unlink(missing_ok=True)


def _run_all(jobs: Iterator[Any], count: int, client: Any) -> Iterator[tuple[str, str]]:
    """Each meter as it ends, with its fault if it had one. Only a few are in flight at a time."""
    from distributed import as_completed

    running, meters = as_completed(loop=client.loop), {}

    def submit(most: int) -> None:
        for meter, job in islice(jobs, most):
            running.add(future := client.submit(run_meter, *job, pure=False))
            meters[future] = meter, getattr(job[0], "name", "")

    submit(8 * max(1, len(client.nthreads())))
    for future in tqdm(running, total=count, unit="meter", disable=None):
        if future.cancelled():
            raise ConnectionError("The scheduler was lost. Run it again to do what is left.")
        fault, (meter, file) = future.exception(), meters.pop(future)
        future.release()  # A result that is held would be computed again if its worker died.
        submit(1)
        yield meter, (str(fault) or type(fault).__name__).removeprefix(f"{file}: ") if fault else ""


@contextmanager
def _client(scheduler: str | None, jobs: int) -> Iterator[Any]:
    try:
        from distributed import Client, LocalCluster
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError('A fleet needs Dask: run pip install ".[fleet]".') from error
    with ExitStack() as stack:
        cluster = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=min(jobs, usable_cores()),
                threads_per_worker=1,
                memory_limit=0,  # Or readings would be spilled to disk.
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            )
        )
        yield stack.enter_context(Client(cluster, timeout=10, set_as_default=False))


def _part(out: Path, meter: str) -> Path:
    return out / ESTIMATES / f"meter={quote(meter, safe='')}" / PART


def _mark_stale(part: Path, why: str) -> None:
    if part.exists():
        write(part.with_name(STALE), f"These estimates are of an earlier run. {why}\n")


def _record(part: Path) -> dict[str, Any]:
    """Empty for a file that is missing or damaged, which is then made again."""
    try:
        return json.loads(pyarrow.parquet.read_schema(part).metadata[b"record"])
    except (KeyError, OSError, TypeError, ValueError):
        return {}


def _gather(out: Path) -> None:
    """Write the daily table of every meter in the folder, and clear up after killed workers."""
    for draft in (out / ESTIMATES).glob(f"meter=*/.{PART}.*.draft"):
        draft.unlink(missing_ok=True)
    found = sorted((out / ESTIMATES).glob(f"meter=?*/{PART}"))
    parts = {unquote(part.parent.name.removeprefix("meter=")): part for part in found}
    rows = [
        {"meter": meter, "day": day, **dict(zip(daily["columns"], kwh, strict=True))}
        | {"stale": part.with_name(STALE).exists()}
        for meter, part in parts.items()
        if (daily := _record(part).get("daily"))
        for day, kwh in zip(daily["index"], daily["data"], strict=True)
    ]
    table = pd.DataFrame(rows, columns=None if rows else ["meter", "day", "stale"])
    with replacing(out / DAILY) as draft:
        table.assign(day=pd.to_datetime(table["day"]).dt.date).to_parquet(draft, index=False)
    # Readers take names that are all digits for numbers, and so 007 for 7, unless one is no number.
    _part(out, "").unlink(missing_ok=True)
    if rows and all(re.fullmatch(r"[-+]?\d+|0[xX][\da-fA-F]+", meter) for meter in parts):
        schema = pyarrow.parquet.read_schema(parts[str(rows[0]["meter"])]).remove_metadata()
        with replacing(_part(out, "")) as draft:
            pyarrow.parquet.write_table(schema.empty_table(), draft)
