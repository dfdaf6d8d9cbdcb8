import io

import pytest

from nilmtk_attention_bitcn import simulate_home
from nilmtk_attention_bitcn.cli.main import main


@pytest.fixture(scope="session")
def days():
    """Two days at 10 s, with a gap. Tests must not change it."""
    return simulate_home(4, days=2, period=10).tz_convert("Europe/Paris").round(1)


@pytest.fixture
def file(days, tmp_path):
    days.to_csv(tmp_path / "meter.csv")
    return tmp_path / "meter.csv"


@pytest.fixture
def command(capsys, monkeypatch):
    def command(*arguments, stdin=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        main([str(each) for each in arguments])
        return capsys.readouterr().out

    return command


@pytest.fixture
def within_the_meter():
    """From a table of watts to each row's kWh, with the appliances' sum held to the mains."""

    def within_the_meter(table):
        appliances = table.drop(columns="mains").astype(float)
        fitting = (table["mains"] / appliances.sum(axis=1)).clip(upper=1)
        hours = (table.index[1] - table.index[0]).total_seconds() / 3600
        return appliances.mul(fitting, axis=0) * hours / 1000

    return within_the_meter
