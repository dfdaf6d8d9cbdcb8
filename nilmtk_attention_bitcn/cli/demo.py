"""train and test on simulated homes, through NILMTK"""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default="demo", help="the plot's folder (%(default)s)")
    parser.add_argument("--epochs", type=int, default=2, help="more are better (%(default)s)")


def run(given: Namespace) -> None:
    from nilmtk_attention_bitcn.studies.demo import run_demo

    run_demo(given.out, epochs=given.epochs)
