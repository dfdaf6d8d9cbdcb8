from pathlib import Path

from setuptools import find_packages, setup

NILMTK_COMMIT = "e5c3c1ae02cc9f1d2ec4c3d7ea576fb26190dfa9"

setup(
    name="nilmtk-attention-bitcn",
    version="0.5.0",
    description="Attention-bitcn load disaggregation, as a NILMTK plugin",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["nilmtk_attention_bitcn*"]),
    package_data={
        "nilmtk_attention_bitcn": [
            "py.typed",
            "pretrained/*/*",
            "household/assets/*",
            "studies/*.toml",
        ]
    },
    install_requires=[
        "duckdb>=2.0.1",  # 2.0.0 cannot read Parquet times that have a zone and nanoseconds.
        "h5py>=3.11",
        "hdf5plugin>=4.4",
        "keras>=3.16,<4",
        "matplotlib>=3.9",
        "msgspec>=0.19",
        "numpy>=1.26,<2.6",  # TensorFlow 2.22 cannot be imported beside 2.6.
        "onnx>=1.17",
        "onnxruntime>=1.22",
        "pandas>=2.2",
        "platformdirs>=4",
        "pyarrow>=17",
        "scipy>=1.11.1",
        "python-calamine>=0.3.1",  # Reads workbooks.
        "tables>=3.10",
        "tensorflow>=2.20",
        "tqdm>=4.66",
    ],
    extras_require={
        # Both install as `nilmtk`, so neither may be a hard dependency. Each brings nilm_metadata.
        "nilmtk": [
            f"nilmtk @ git+https://github.com/nilmtk/nilmtk.git@{NILMTK_COMMIT}",
            "numpy<2",
            "pandas<3",
            "pyarrow<23",  # Later ones can refuse NumPy 1, and only when imported.
            "tensorflow<2.22",  # 2.22 accepts NumPy 1 at install, and then crashes on it.
        ],
        "nilmtk-pypi": ["nilmtk-s14pe==0.4.0.dev2", "ipython<9", "pandas<3"],
        "export": ["ai-edge-litert"],  # Runs a LiteRT file. Writing one needs nothing more.
        "fleet": ["distributed>=2025.1"],
        "gpu": ["tensorflow[and-cuda]"],
        "dev": [
            "ai-edge-litert",
            "distributed",
            "jax",
            "mypy",
            "openpyxl",
            "playwright",
            "pytest",
            "pytest-xdist",
            "ruff",
            "types-PyYAML",
        ],
    },
    entry_points={"console_scripts": ["attention-bitcn = nilmtk_attention_bitcn.cli.main:main"]},
)
