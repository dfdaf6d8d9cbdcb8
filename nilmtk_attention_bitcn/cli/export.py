"""write a model as ONNX or LiteRT"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from nilmtk_attention_bitcn.cli.arguments import add_model


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser, required=True)
    parser.add_argument("--out", type=Path, required=True, help="a .onnx or .tflite file")
    parser.add_argument("--tile", type=int, default=8192, help="estimates a call (%(default)s)")


def run(given: Namespace) -> None:
    from nilmtk_attention_bitcn.engine.export import export

    period, tile, margin, names = export(given.model, given.out, tile=given.tile).values()
    print(f"wrote   {given.out}")
    print(f"input   (1, {tile + 2 * margin}, 1) watts, every {period:g} s")
    print(f"margin  {margin} samples at each end of the input are context only")
    print(f"output  (1, {tile}, {len(names)}) watts: {', '.join(names)}")
