"""What is timed. "Cold" is the first call in a process, and "warm" the best of the later ones."""

import itertools
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs
import numpy as np
import pandas as pd
from inputs import APPLIANCES, BRIEF, ROWS

import nilmtk_attention_bitcn as package

Figures = dict[str, float]
Cases = dict[str, Callable[[], Figures]]

CLASSES = ["AttentionBiTCN", "AttentionBiTCNLite", "AttentionBiTCNNoAttention"]
CLASSES += ["AttentionBiTCNNoGeLU", "BitcnNILM", "Seq2Point", "FCN", "LSTM", "BiLSTM"]
SIZES = ["hour", "month", "year"]


def on_cpu(folder: Path, data: Path | None) -> Cases:
    model = folder / "model"
    files = [f"{size}.{kind}" for size in [*ROWS, "month in pieces"] for kind in ("csv", "parquet")]
    budgets = {f"{n} steps": BRIEF | {"steps_per_epoch": n} for n in (50, 200)}
    budgets |= {"default options": {}}
    return {
        "inputs": partial(inputs.write, folder),
        **{f"class {name}": partial(model_class, name) for name in CLASSES},
        "peer Seq2PointTorch": partial(peer, "Seq2PointTorch", 20_000),
        "peer DAE": partial(peer, "DAE", ROWS["month"]),
        "128 filters": partial(model_class, "AttentionBiTCN", 10, 100_000, recipe="paper"),
        "128 filters, windowed": partial(
            model_class, "AttentionBiTCN", 1, 320, recipe="paper", windowed=True, batch_size=32
        ),
        "first step": first_step,
        **{f"chunk, {size}": partial(chunk, model, size) for size in SIZES},
        **{f"API, {size}": partial(api, model, folder / f"{size}.h5") for size in SIZES},
        **{f"command, {name}": partial(command, folder / name, model) for name in files},
        "command, day.csv, pretrained": partial(command, folder / "day.csv"),
        "command, year at 1 s": partial(command, folder / "year at 1 s.csv"),
        "command, tenth of a year at 1 s": partial(command, folder / "tenth of a year at 1 s.csv"),
        "stream": partial(stream, model),
        "stream, pretrained": partial(stream, "general-60s", 60),
        "export to ONNX": partial(exported, model, folder / "model.onnx"),
        "export to LiteRT": partial(exported, model, folder / "model.tflite"),
        "training on 50 million rows": large_training,
        **{f"fleet, {span}": partial(fleet, folder / f"fleet, {span}") for span in inputs.SPANS},
        **{
            f"UK-DALE, {name}": partial(on_uk_dale, data, options)
            for name, options in budgets.items()
            if data
        },
    }


def on_gpu() -> Cases:
    paper = {"recipe": "paper", "device": "cuda", "samples_per_step": 262_144}
    ours = partial(model_class, "AttentionBiTCN", 100, ROWS["year"], **paper)
    return {
        "GPU, 128 filters": ours,
        "GPU, 128 filters, mixed precision": partial(ours, mixed_precision=True),
        "GPU, peer Seq2PointTorch": partial(peer, "Seq2PointTorch", ROWS["month"], "cuda"),
    }


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def cold_and_warm(work: Callable[[], object], repeats: int) -> Figures:
    return {"cold s": seconds(work), "warm s": seconds(work, repeats)}


def model_class(name: str, steps: int = 100, rows: int = ROWS["month"], **options) -> Figures:
    from nilmtk_attention_bitcn.engine.schedule import batch_shape

    context = {} if "recipe" in options else inputs.WHOLE_CONTEXT
    model = getattr(package, name)(BRIEF | context | {"steps_per_epoch": steps} | options)
    fit = partial(model.partial_fit, *inputs.arguments(inputs.home(2 * ROWS["day"])))
    predict = partial(model.disaggregate_chunk, [inputs.home(rows, columns=["mains"])])
    fit()
    fitting, predictions = seconds(fit), cold_and_warm(predict, 3)
    shape = batch_shape(model.estimator.model.spec, model.estimator.options)
    figures = {
        "trained rows/s": steps * shape.crops * shape.scored / fitting,
        "cold rows/s": rows / predictions["cold s"],
        "warm rows/s": rows / predictions["warm s"],
    }
    if options.get("recipe") == "paper":
        weights = model.estimator.model.weights
        products = sum(each.size for key, each in weights.items() if key.endswith("kernel"))
        figures["GFLOP/s"] = 2 * products * figures["warm rows/s"] / 1e9
    return figures


def peer_model(name: str, device: str):
    import nilmtk_contrib.torch
    import torch

    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    options = {"n_epochs": 1, "device": device, "batch_size": 48, "seed": 0}
    return getattr(nilmtk_contrib.torch, name)(options)


def peer(name: str, rows: int, device: str = "cpu") -> Figures:
    """At its default window, and with the batches and pieces that are fastest for it."""
    model, table = peer_model(name, device), inputs.home(ROWS["month"])
    fit = partial(model.partial_fit, *inputs.arguments(table[: rows // 10]))
    trained = rows // 10 / seconds(fit)

    def rate(batch: int, pieces: int, rows: int) -> float:
        model.batch_size, size = batch, rows // pieces
        frames = [table[["mains"]][first : first + size] for first in range(0, rows, size)]
        return rows / seconds(partial(model.disaggregate_chunk, frames))

    trials = itertools.product((64, 256, 1024), (1, 8))
    fastest = max(trials, key=lambda trial: rate(*trial, rows if name == "DAE" else rows // 8))
    best = max(rate(*fastest, rows) for _ in range(2))
    return {"trained rows/s": trained, "warm rows/s": best, "batch": fastest[0]}


def first_step() -> Figures:
    """A fit of one step, in two processes that share a cache which starts empty."""
    command = [sys.executable, "-c", "import cases; print(cases.one_step())"]
    with TemporaryDirectory() as cache:
        settings = {"cwd": Path(__file__).parent, "env": os.environ | {"XDG_CACHE_HOME": cache}}
        times = ("first time s", "second time s")
        return {each: float(subprocess.check_output(command, **settings)) for each in times}


def one_step() -> float:
    model = package.AttentionBiTCN(BRIEF | {"steps_per_epoch": 1})
    return seconds(partial(model.partial_fit, *inputs.arguments(inputs.home(ROWS["month"]))))


def chunk(model: Path, size: str) -> Figures:
    predict = package.AttentionBiTCN({"pretrained_model_path": model}).disaggregate_chunk
    whole = inputs.mains(size)
    figures = cold_and_warm(partial(predict, [whole]), 1 if size == "year" else 3)
    if size != "hour":
        ends = [0, *inputs.cuts(len(whole)), len(whole)]
        frames = [whole[first:last] for first, last in itertools.pairwise(ends)]
        figures["between gaps s"] = seconds(partial(predict, [inputs.mains(f"{size} in pieces")]))
        figures["as frames s"] = seconds(partial(predict, frames))
    return figures


def api(model: Path, file: Path) -> Figures:
    from nilmtk.api import API

    window = {"start_time": "2024-01-01", "end_time": "2025-01-01"}
    house = {"datasets": {"home": {"path": str(file), "buildings": {1: window}}}}
    experiment = {
        "power": {"mains": ["active"], "appliance": ["active"]},
        "sample_rate": 6,
        "appliances": APPLIANCES,
        "methods": {"ours": package.AttentionBiTCN({"pretrained_model_path": model})},
        "train": house,
        "test": house | {"metrics": ["mae"]},
    }
    ours, own_times = experiment["methods"]["ours"], []
    predict = ours.disaggregate_chunk

    def timed(frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
        estimates = []
        own_times.append(seconds(lambda: estimates.extend(predict(frames))))
        return estimates

    ours.disaggregate_chunk = timed
    return {"cold s": seconds(partial(API, experiment)), "of which ours s": sum(own_times)}


def run_command(*arguments: object) -> None:
    program = Path(sys.executable).with_name("attention-bitcn")
    subprocess.run([program, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def command(file: Path, model: Path | None = None) -> Figures:
    """CSV to CSV and Parquet to Parquet, but for the files at 1 s, which go to Parquet."""
    out = file.with_name("out.parquet" if "1 s" in file.name else f"out{file.suffix}")
    options = ["--model", model] if model else []
    return {"cold s": seconds(partial(run_command, "disaggregate", file, "--out", out, *options))}


def stream(model: Path | str, period: int = 6) -> Figures:
    live, mains = package.Stream(model), inputs.home(20_000, period)["mains"]
    readings = zip(mains.index.to_pydatetime(), mains.tolist(), strict=True)
    times = np.array([seconds(partial(live.push, *reading)) for reading in readings])[5000:]
    return {"mean ms": 1000 * times.mean(), "slowest in 1,000 ms": 1000 * np.quantile(times, 0.999)}


def exported(model: Path, file: Path) -> Figures:
    """One tile after another, on one thread."""
    writing = seconds(partial(run_command, "export", "--model", model, "--out", file))
    if file.suffix == ".onnx":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(file, options)
        shape, run = session.get_inputs()[0].shape, lambda x: session.run(None, {"mains": x})[0]
    else:
        from ai_edge_litert.interpreter import Interpreter

        runner = Interpreter(str(file), num_threads=1).get_signature_runner()
        shape = runner.get_input_details()["mains"]["shape"]
        run = lambda x: next(iter(runner(mains=x).values()))  # noqa: E731
    tile = inputs.home(shape[1])["mains"].to_numpy().reshape(shape).copy()
    return {"export s": writing, "rows/s": run(tile).shape[1] / seconds(partial(run, tile), 10)}


def large_training() -> Figures:
    table = inputs.home(50_000_000)
    model = package.AttentionBiTCN(BRIEF | {"steps_per_epoch": 20, "validation_fraction": 0.1})
    appliances = [(name, [table[name]]) for name in APPLIANCES]
    took = seconds(partial(model.partial_fit, [table["mains"]], appliances))
    return {"s": took, "data MB": table.size * 4 / 2**20}


def fleet(meters: Path) -> Figures:
    out = meters.with_name("out")
    shutil.rmtree(out, ignore_errors=True)
    run = partial(run_command, "disaggregate", meters, "--out", out)
    return {"s": seconds(run), "rerun s": seconds(run), "meters": inputs.METERS}


def on_uk_dale(data: Path, options: dict) -> Figures:
    """The default model, on the split of experiments/peers-ukdale.toml."""
    table = pd.read_parquet(data / "ukdale" / "house2.parquet")
    training, test = table[: len(table) * 6 // 10], table[len(table) * 8 // 10 :]
    model = package.AttentionBiTCN(options)
    took = seconds(partial(model.partial_fit, *inputs.arguments(training)))
    (watts,) = model.disaggregate_chunk([test[["mains"]]])
    return {"s": took, "MAE": float((test[list(watts)] - watts.to_numpy()).abs().mean().mean())}
