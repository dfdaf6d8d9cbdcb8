"""Many meters on Dask, each to a Parquet file of its own.

A meter's file is written in one step, with its daily energy and a fingerprint of all that it was
made from. So a rerun, or a task that runs twice, loses and doubles nothing.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote, unquote

import pandas as pd
import pyarrow.parquet
from tqdm.auto import tqdm

from nilmtk_attention_bitcn.engine.locations import PRETRAINED, model_folder, pretrained_names
from nilmtk_attention_bitcn.engine.onnx_runtime import usable_cores
from nilmtk_attention_bitcn.files import replacing
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.tasks.disaggregation import estimate
from nilmtk_attention_bitcn.tasks.fleet_sources import find_fleet
from nilmtk_attention_bitcn.tasks.models import ModelName, digest, load_model
from nilmtk_attention_bitcn.tasks.reading import choosing, open_meter
from nilmtk_attention_bitcn.tasks.writing import as_arrow

ESTIMATES, DAILY, PART = "estimates", "daily_kwh.parquet", "part.parquet"


@dataclass
class Outcome:
    done: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    """Why, by meter."""


def disaggregate_fleet(
    source: str | PathLike[str],
    out: str | PathLike[str],
    model: ModelName | None = None,
    *,
    meter_column: str | None = None,
    scheduler: str | None = None,
    **hints: Any,
) -> Outcome:
    """A folder of meter files, or a Parquet data set with a meter column, into the folder `out`."""
    source, out = (Path(each).expanduser().resolve() for each in (source, out))
    if (
        out.is_relative_to(source)
        or source.is_relative_to(out / ESTIMATES)
        or source == out / DAILY
    ):
        raise ValueError(f"The output, {out}, must be apart from the input.")
    given = Hints(**hints)
    folders = [model_folder(model)] if model else [PRETRAINED / name for name in pretrained_names()]
    if model:
        load_model(model, None)  # A damaged model is one error, not one for each meter.
        model = model if folders[0].parent == PRETRAINED else folders[0].resolve()
    settings = repr((given, [digest(folder) for folder in folders]))

    fleet = find_fleet(source, meter_column)
    fingerprints = {
        meter: hashlib.sha256(f"{settings}{version}".encode()).hexdigest()
        for meter, version in fleet.versions().items()
    }
    outcome = Outcome()
    for meter in list(fingerprints):
        if _record(_part(out, meter)).get("fingerprint") == fingerprints[meter]:
            outcome.unchanged.append(meter)
            del fingerprints[meter]
    if fingerprints:
        # The cluster comes first, so that a run without one fails at once and writes nothing.
        with _client(scheduler, len(fingerprints)) as client, _scratch(out) as scratch:
            jobs = {
                meter: (file, given, model, _part(out, meter), fingerprints[meter])
                for meter, file in fleet.files(fingerprints, Path(scratch)).items()
            }
            for meter, fault in _run_all(jobs, client):
                if fault:
                    outcome.failed[meter] = fault.removeprefix(f"{jobs[meter][0].name}: ")
                    _part(out, meter).unlink(missing_ok=True)  # It would pass for this input's.
                else:
                    outcome.done.append(meter)
    _gather(out)
    return outcome


def run_meter(
    file: Path, hints: Hints, model: ModelName | None, part: Path, fingerprint: str
) -> None:
    meter = open_meter(file, hints, choosing(()))
    household = estimate(meter, load_model(model, meter.period))
    table, daily = household.table, household.daily_kwh()
    record = {
        "fingerprint": fingerprint,
        "daily": daily.set_axis(daily.index.strftime("%Y-%m-%d")).to_dict("split"),
    }
    rows = as_arrow(table.tz_convert("UTC") if table.index.tz else table)
    with replacing(part) as draft:
        pyarrow.parquet.write_table(
            rows.replace_schema_metadata({"record": json.dumps(record)}), draft
        )


def _run_all(jobs: dict[str, tuple[Any, ...]], client: Any) -> Iterator[tuple[str, str]]:
    """Each meter as it ends, with its fault if it had one."""
    from distributed import as_completed

    futures = client.map(run_meter, *zip(*jobs.values(), strict=True), pure=False)
    meters = dict(zip(futures, jobs, strict=True))
    del futures  # A result that is held would be computed again if its worker died.
    for future in tqdm(
        as_completed(meters, loop=client.loop), total=len(jobs), unit="meter", disable=None
    ):
        if future.cancelled():
            raise ConnectionError("The scheduler was lost. Run it again to do what is left.")
        fault = future.exception()
        yield meters.pop(future), (str(fault) or type(fault).__name__) if fault else ""
        future.release()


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
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            )
        )
        yield stack.enter_context(Client(cluster, timeout=10, set_as_default=False))


def _scratch(out: Path) -> TemporaryDirectory[str]:
    """Inside the output, which every worker can see."""
    out.mkdir(parents=True, exist_ok=True)
    return TemporaryDirectory(prefix=".meters-", dir=out)


def _part(out: Path, meter: str) -> Path:
    return out / ESTIMATES / f"meter={quote(meter, safe='')}" / PART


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
    parts = sorted((out / ESTIMATES).glob(f"meter=*/{PART}"))
    rows = [
        {
            "meter": unquote(part.parent.name.removeprefix("meter=")),
            "day": day,
            **dict(zip(daily["columns"], kwh, strict=True)),
        }
        for part in parts
        if (daily := _record(part).get("daily"))
        for day, kwh in zip(daily["index"], daily["data"], strict=True)
    ]
    table = pd.DataFrame(rows, columns=None if rows else ["meter", "day"])
    with replacing(out / DAILY) as draft:
        table.assign(day=pd.to_datetime(table["day"]).dt.date).to_parquet(draft, index=False)
