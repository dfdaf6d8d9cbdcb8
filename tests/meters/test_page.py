"""The page, in a real browser."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nilmtk_attention_bitcn import disaggregate

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
EXPORTS = Path(__file__).parents[3] / "shared" / "meter-exports"
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
PIXELS = """([id, colour]) => {
  const chart = document.getElementById(id);
  const copy = new OffscreenCanvas(chart.width, chart.height).getContext("2d");
  copy.drawImage(chart, 0, 0);
  const { data } = copy.getImageData(0, 0, chart.width, chart.height);
  const isLike = (n) => colour.every((own, c) => own === null || Math.abs(data[n + c] - own) < 9);
  return data.filter((_, n) => n % 4 == 0 && isLike(n)).length;
}"""
OPAQUE, WHITE, MARK = [None, None, None, 255], [255, 255, 255, None], [245, 196, 0, 68]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Opens a page offline. It must ask for nothing but itself, and raise no error."""
    pages, events = [], []

    def visit(path, **options):
        pages.append(page := browser.new_page(offline=True, timezone_id="Asia/Tokyo", **options))
        page.set_default_timeout(10_000)
        for kind in ("pageerror", "console", "dialog", "request"):
            page.on(kind, lambda event: events.append(event))
        page.goto(path.as_uri())
        page.wait_for_selector("#range:not(:empty)")
        return page

    yield visit
    for page in pages:
        page.close()
    assert len(events) == len(pages)


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    """By the hour from noon: 100 W always, and a car at 02:00, which takes most on 10 June."""
    times = pd.date_range("2023-01-01 12:00", "2024-01-01", freq="h", inclusive="left")
    mains = pd.Series(100.0 + 7000 * (times.hour == 2), times)
    mains["2023-06-10 03:00"] += 7000
    disaggregate(mains, report=(path := tmp_path_factory.mktemp("year") / "p.html"), price=0.5)
    return path


def cells(page, name):
    return page.locator("#totals tr", has_text=name).locator("td").all_inner_texts()[1:]


def number(text):
    return float(text.replace(",", ""))


def test_the_page_works_offline_in_a_browser(command, visit, days, tmp_path, within_the_meter):
    name = "</script><img src=x onerror=alert(1)> mains"
    days["mains"].to_frame(name).to_csv(tmp_path / "<b>.csv")
    command("disaggregate", tmp_path / "<b>.csv", "--report", tmp_path / "p.html", "--price", 0.5)
    kettle = within_the_meter(disaggregate(days))["kettle"].sum()

    page = visit(tmp_path / "p.html")
    assert page.inner_text("h1") == "<b>.csv"
    assert name in page.inner_text("#facts")
    assert page.inner_text("#range") == "2024-03-04 01:00 to 2024-03-06 01:00"
    assert min(page.evaluate(PIXELS, [id, OPAQUE]) for id in ("days", "profile", "trace")) > 5000
    opening = r"2 days, from 4 March 2024 to 6 March 2024\. They are missing for .*cost most"
    assert re.search(opening, page.inner_text("#opening"), re.DOTALL)

    assert number(cells(page, "kettle")[0]) == pytest.approx(kettle, abs=0.006)
    page.fill("#price", "2")
    assert number(cells(page, "kettle")[2]) == pytest.approx(2 * kettle, abs=0.006)

    page.click("#zoom-in")
    assert page.inner_text("#range") == "2024-03-04 13:00 to 2024-03-05 13:00"
    assert page.evaluate(PIXELS, ["trace", MARK]) == 0
    page.select_option("#run-filter", label="kettle")
    page.select_option("#run-order", "earliest first")
    start = page.locator("#runs button").first
    start.click()
    first, last = page.inner_text("#range").split(" to ")
    assert first < start.inner_text() < last < first[:10] + " 24"
    assert f"Marked: kettle, from {start.inner_text()}" in page.inner_text("#trace-reading")
    assert page.evaluate(PIXELS, ["trace", MARK]) > 200


def test_a_price_may_have_a_comma_but_no_minus(visit, year):
    page = visit(year)
    kwh = number(cells(page, "whole house")[0])
    assert kwh == pytest.approx(0.1 * (8760 - 12) + 7 * 365)
    page.fill("#price", "0,45")
    assert number(cells(page, "whole house")[2]) == pytest.approx(0.45 * kwh, abs=0.006)
    for wrong in ("-0.3", "0.3.1", "cheap"):
        page.fill("#price", wrong)
        assert len(cells(page, "whole house")) == 2
        assert "0 or more" in page.inner_text("#price-fault")
        assert "cost" not in page.inner_text("#opening")


def test_prices_follow_the_time_of_day(command, visit, tmp_path):
    times = pd.date_range("2024-07-01", periods=240, freq="h", tz="Europe/Paris", name="time")
    pd.DataFrame({"mains": 200.0 + 7000 * (times.hour == 2)}, times).to_parquet(tmp_path / "a.pq")
    prices = ["--price", "07:00=0,40", "--price", "23:00=0.1"]
    command("disaggregate", tmp_path / "a.pq", "--report", tmp_path / "p.html", *prices)
    page = visit(tmp_path / "p.html")
    assert number(cells(page, "whole house")[2]) == pytest.approx(10 * (0.2 * 7.2 + 0.7))

    page.click("#add-price")
    page.keyboard.type("1")
    page.locator("#prices select").last.select_option("02:30")
    a_day = 0.2 * (16 * 0.4 + 3.5 * 0.1 + 4.5) + 3.5 * 1.1
    assert number(cells(page, "whole house")[2]) == pytest.approx(10 * a_day)
    page.click("#latest-day")
    assert f"cost {a_day:.2f}" in page.inner_text("#day-reading")
    *_, kwh, cost = page.locator("#runs tr").last.locator("td").all_inner_texts()
    assert number(cost) == pytest.approx(0.55 * number(kwh), abs=0.01)

    page.locator("#prices select").last.select_option("07:00")
    assert "same time" in page.inner_text("#price-fault")
    page.locator("#prices button").last.click()
    assert number(cells(page, "whole house")[2]) == pytest.approx(21.4)


def test_a_phone_shows_the_costs_and_reads_a_tap(visit, year):
    page = visit(year, **PHONE)
    page.click("#add-price")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for table in ("totals", "runs"):
        cost = page.locator(f"#{table} th", has_text="cost").bounding_box()
        assert cost["x"] + cost["width"] <= 390
    for chart, reading in {"days": "day", "profile": "profile", "trace": "trace"}.items():
        page.tap(f"#{chart}", position={"x": 200, "y": 100})
        assert re.search(r"always on (2\.40 kWh|100 W)", page.inner_text(f"#{reading}-reading"))
    assert page.inner_text("#range") == "2023-01-01 12:00 to 2024-01-01 00:00"
    day = page.inner_text("#day-reading")[:10]
    page.tap("#open-day")
    assert page.inner_text("#range").startswith(f"{day} 00:00")
    assert "always on" not in page.inner_text("#trace-reading")


def test_the_highest_day_and_the_latest_run_are_at_hand(visit, year):
    page = visit(year)
    page.click("#highest-day")
    assert page.inner_text("#day-reading").startswith("2023-06-10: 16.40 kWh")
    assert page.locator("#runs button").first.inner_text() == "2023-12-31 02:00"
    page.select_option("#run-order", "largest first")
    assert page.locator("#runs button").first.inner_text() == "2023-06-10 02:00"


def test_the_keyboard_picks_a_day_and_reads_the_trace(visit, year):
    page = visit(year)
    page.focus("#latest-day")
    for key in ("Tab", "Home"):
        page.keyboard.press(key)
    assert page.inner_text("#day-reading").startswith("2023-01-01 (part day, 12.0 h): 1.20 kWh")
    assert page.text_content("#daily").count("part day") == 1
    for key in ("ArrowRight", "Enter", "Home", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert page.inner_text("#range") == "2023-01-02 00:00 to 2023-01-03 00:00"
    assert page.inner_text("#trace-reading").startswith("2023-01-02 02:00: 7,100 W")


def test_the_axes_follow_a_switch_to_dark_mode(visit, year):
    page = visit(year, color_scheme="light")
    assert page.evaluate(PIXELS, ["trace", WHITE]) == 0
    page.emulate_media(color_scheme="dark")
    for chart in ("days", "profile", "trace"):
        page.wait_for_function(f"args => ({PIXELS})(args) > 200", arg=[chart, WHITE])


@pytest.mark.skipif(not EXPORTS.is_dir(), reason="needs ../shared")
@pytest.mark.parametrize(
    ("files", "kwh"),
    [("emporia-15min.csv", 3642), ("hard/solar-day/*.csv", 14.1)],
)
def test_real_files_go_from_one_command_to_a_page(command, visit, tmp_path, files, kwh):
    command("disaggregate", *EXPORTS.glob(files), "--report", tmp_path / "p.html")
    page = visit(tmp_path / "p.html")
    whole = number(cells(page, "whole house")[0])
    assert np.isclose(whole, kwh, rtol=0.02)
    assert 0 <= number(cells(page, "unexplained rest")[0]) < whole / 2
