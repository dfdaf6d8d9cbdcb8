"""Many meters on Dask, each to a Parquet file of its own.

A meter's file is written in one step, with its daily energy and a fingerprint of all that it was
made from. So a rerun, or a task that runs twice, loses and doubles nothing.
"""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from nilmtk_attention_bitcn.engine import presets, saving
from nilmtk_attention_bitcn.engine.model import model_for
from nilmtk_attention_bitcn.engine.onnx.runtime import usable_cores
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import PathName, check_writable
from nilmtk_attention_bitcn.household.disaggregation import break_down
from nilmtk_attention_bitcn.household.fleet_results import DAILY, ESTIMATES, Results
from nilmtk_attention_bitcn.household.fleet_sources import find_fleet
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.reader import choosing, read_house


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
        source: a folder of meter files, or a CSV file or Parquet data set with a meter column.
        out: the folder of results.
        model: a saved model's folder or a pretrained model's name. The readings choose by default.
        meter_column: that of a data set, if it is not `meter` or `meter_id`.
        scheduler: the address of a Dask scheduler, in place of a local cluster.
        hints: as for `read_meter`.
    """
    source, out = (Path(each).expanduser().resolve() for each in (source, out))
    is_a_result = source.is_relative_to(out / ESTIMATES) or source == out / DAILY
    if is_a_result or out.is_relative_to(source):
        raise InputError(f"The output, {out}, must be apart from the input.")
    check_writable(out)
    results, outcome, wanted = Results(out), Outcome(), {}
    with ExitStack() as stack:
        with results.stale_on_failure():
            given = Hints(**hints)
            fleet = find_fleet(source, meter_column, given.encoding)
            folders = [*map(presets.model_folder, [model] if model else presets.PERIODS)]
            # A damaged model is one error. A worker imports the network's class by receiving it.
            network = type(model_for(model, None).spec.network)
            settings = repr((given, [*map(saving.digest, folders)]))
            for meter, version in fleet.versions().items():
                fingerprint = hashlib.sha256(f"{settings}{version}".encode()).hexdigest()
                if results.fingerprint(meter) == fingerprint:
                    outcome.unchanged.append(meter)
                else:
                    wanted[meter] = fingerprint
            # The cluster comes first, so that a run without one fails at once and makes no folder.
            client = stack.enter_context(_client(scheduler, len(wanted))) if wanted else None
        stack.callback(results.gather)
        for meter in outcome.unchanged:
            results.mark_fresh(meter)
        results.mark_stale(wanted, "Its rerun has not finished.")
        model = folders[0].resolve() if model and folders[0].parent != presets.PRETRAINED else model
        jobs = (
            (meter, (readings, given, model, results, meter, wanted[meter], network))
            for meter, readings in stack.enter_context(closing(fleet.readings(wanted)))
        )
        for meter, fault in _run_all(jobs, len(wanted), client) if wanted else ():
            if fault:
                outcome.failed[meter] = fault
                results.explain(meter, fault)
            else:
                outcome.done.append(meter)
    return outcome


def run_meter(
    readings: Any,
    hints: Hints,
    model: PathName | None,
    results: Results,
    meter: str,
    fingerprint: str,
    _network: type,
) -> None:
    house = read_house(readings, hints, choosing(()))
    results.write(meter, break_down(house, model), fingerprint)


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
