"""A stream outlives any line, and flushes when it is stopped."""

import io
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from nilmtk_attention_bitcn import Stream, disaggregate
from nilmtk_attention_bitcn.cli.main import main

START = 1_700_000_040
LINES = [f"{START + 60 * n},{300 + n % 7 * 40}".encode() for n in range(60)]
YEAR = 365 * 86_400

pytestmark = pytest.mark.filterwarnings("ignore:Left out")


@pytest.fixture
def stream(capsys, monkeypatch):
    """Gives the output, and the message with which the command failed."""

    def stream(lines, *options):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\n".join(lines))))
        try:
            main(["stream", *options])
        except SystemExit as stop:
            return capsys.readouterr().out, stop.code
        return capsys.readouterr().out, None

    return stream


def table(output):
    return pd.read_csv(io.StringIO(output), index_col="time", parse_dates=True)


@pytest.mark.parametrize("place", [0, 30, 60])
@pytest.mark.parametrize(
    "line",
    [
        b"%d,300" % (START + YEAR),
        b"%d,300" % (START - YEAR),
        b"1970-01-01T00:00:05,300",
        b"9" * 400 + b",300",
        b"%d,3\xff\x000" % START,
        b"%d,1e300" % START,
        b"%d,300,5" % START,
        b'2023-11-14 22:00:00 started, "v2',
        b"x" * 65_536 * 30 + b"%d,9000" % (START + 1800),
    ],
    ids=lambda line: str(line[:24]),
)
def test_a_wrong_line_changes_no_estimate(stream, line, place):
    output, failure = stream([*LINES[:place], line, *LINES[place:]])
    assert output == stream(LINES)[0]
    assert len(table(output)) == 60
    assert "Lines left out: 1." in failure


@pytest.mark.parametrize(
    "above",
    [
        [b"Starting logger", b"\xfe\xff"],
        [b"Logger, version two, ready"] * 30,
        [b"Hello, world", b"time,power (W)", b"Connected, at 230 volts"],
    ],
)
def test_a_banner_is_passed_over(stream, above):
    assert stream(above + LINES) == stream(LINES)


def test_a_new_header_is_followed(stream):
    later = [b"%d,230,%r" % (START + 60 * n, (300 + n % 7 * 40) / 1000) for n in range(30, 60)]
    lines = [b"time,power (W)", *LINES[:30], b"time,voltage,power (kW)", *later]
    assert stream(lines) == stream(LINES)


def test_energy_is_refused_and_not_read_as_watts(stream):
    output, failure = stream([b"time,energy (Wh)", *LINES])
    assert not output
    assert "takes power" in failure


def test_a_spike_is_left_out(stream):
    output, failure = stream([*LINES[:30], b"%d,65535" % (START + 1790), *LINES[30:]])
    assert output == stream(LINES)[0]
    assert "Lines left out: 1." in failure


def test_a_start_at_no_watts(stream):
    zeros = [b"%d,0" % (START - 60 * n) for n in range(1200, 0, -1)]
    output, failure = stream(zeros + LINES)
    assert failure is None
    assert table(output)["mains"][-60:].equals(table(stream(LINES)[0])["mains"])


def test_a_clock_that_is_set_back_starts_again(stream):
    wrong = [b"%d,300" % (START + YEAR + 60 * n) for n in range(20)]
    output, failure = stream(wrong + LINES)
    assert failure is None
    assert table(output)[20:].equals(table(stream(LINES)[0]))


def test_a_logger_that_slows_down_leaves_a_gap(stream):
    slow = [b"%d,300" % (START + 3600 + 180 * n) for n in range(40)]
    again = [b"%d,300" % (START + 3 * 3600 + 60 * n) for n in range(10)]
    with pytest.warns(UserWarning, match="too coarse"):
        output, failure = stream(LINES + slow + again, "--model", "british-60s")
    assert failure is None
    assert table(output)[100:180].isna().all(axis=None)
    assert table(output)[181:].notna().sum()["kettle"] == 9


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_flushes_what_was_waiting(stream, stop):
    command = [sys.executable, "-c", "from nilmtk_attention_bitcn.cli.main import main; main()"]
    with subprocess.Popen(
        [*command, "stream"],
        **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"\n".join([*LINES, b"the end\n"]))
        process.stdin.flush()
        next(line for line in process.stderr if b"the end" in line)
        process.send_signal(stop)
        assert process.stdout.read().decode() == stream(LINES)[0]
    assert process.returncode == 128 + stop


@pytest.fixture(scope="module")
def solar(home):
    """Two days of a house's use, of its panels, and of its net meter."""
    use = home["mains"][:"2024-03-05"].round().astype(float)
    hours = use.index.hour + use.index.minute / 60
    made = pd.Series(np.maximum(0, 3000 * np.cos((hours - 12) * np.pi / 10)).round(), use.index)
    made = made.where(abs(hours - 12) < 5, 0)
    return pd.DataFrame({"use": use, "pv": made, "net": use - made})


def as_lines(columns):
    return pd.DataFrame(columns).to_csv().encode().splitlines()


def test_generation_gives_what_the_house_used(stream, solar):
    expected = stream(as_lines({"mains": solar["use"]}))
    both_ways = {"import": solar["net"].clip(0), "export": -solar["net"].clip(upper=0)}
    named = as_lines({"power": solar["net"], "roof": solar["pv"]})
    assert stream(named, "--generation", "roof") == expected
    assert stream(as_lines(both_ways | {"pv": solar["pv"]})) == expected


def test_a_slow_inverter_is_held_and_a_silent_one_is_a_gap(stream, solar):
    times = solar.index
    is_logged = (times.minute % 5 == 0) & (solar["pv"].rolling(9, 1).max() > 0)
    pv = solar["pv"].where(is_logged | (times == times[0]))
    pv["2024-03-04 10:00":"2024-03-04 13:00"] = np.nan
    output, failure = stream(as_lines({"net": solar["net"], "pv": pv}), "--generation", "pv")
    mains = table(output)["mains"]
    assert failure is None
    assert mains["2024-03-04 10:30":"2024-03-04 13:00"].isna().all()
    assert mains["2024-03-05"].count() > 1400
    assert mains["2024-03-05"].sum() == pytest.approx(solar["use"]["2024-03-05"].sum(), rel=0.02)


def test_without_generation_the_sunny_hours_are_gaps_as_in_a_file(stream, solar):
    with pytest.warns(UserWarning, match="the sun touches"):
        output, failure = stream(as_lines({"net": solar["net"]}))
    found, batch = table(output)["mains"], disaggregate(solar["net"])["mains"]
    assert failure is None
    assert found.index.equals(batch.index)
    assert found.between_time("07:00", "17:00").isna().all()
    assert found.dropna().equals(
        table(stream(as_lines({"mains": solar["use"]}))[0])["mains"][found.notna()]
    )
    assert (found.isna() != batch.isna()).mean() < 0.02


@pytest.mark.filterwarnings("ignore:Power goes to the grid")
def test_the_night_is_not_held_back_until_the_evening(solar):
    live, mains = Stream(), solar["net"][:"2024-03-04 12:00"]
    assert [row for reading in mains.items() for row in live.push(*reading)]
    assert live.finish() == []
