"""Write a folder of REDD house tables, house1.parquet and so on, as NILMTK HDF5."""

import argparse
from pathlib import Path

import pandas as pd

from nilmtk_attention_bitcn import write_hdf5

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    houses = {
        int(path.stem.removeprefix("house")): pd.read_parquet(path)
        for path in sorted(arguments.folder.glob("house*.parquet"))
    }
    write_hdf5(arguments.out, houses, name="REDD", timezone="US/Eastern", mains_type="apparent")
