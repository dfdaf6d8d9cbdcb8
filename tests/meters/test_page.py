import shutil

import pytest

from nilmtk_attention_bitcn import disaggregate

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
PAINTED = """id => {
  const canvas = document.getElementById(id);
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((value, n) => n % 4 == 3 && value == 255).length;
}"""


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_works_offline_in_a_browser(command, days, tmp_path):
    name = "</script><img src=x onerror=alert(1)> mains"
    days["mains"].to_frame(name).to_csv(tmp_path / "<b>.csv")
    command("disaggregate", tmp_path / "<b>.csv", "--report", tmp_path / "p.html", "--price", 0.5)
    kettle = disaggregate(days)["kettle"].sum() * 30 / 3.6e6

    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page, events = browser.new_page(offline=True, timezone_id="Asia/Tokyo"), []
        for kind in ("pageerror", "console", "dialog", "request"):
            page.on(kind, lambda event: events.append(event))
        page.goto((tmp_path / "p.html").as_uri())
        page.wait_for_selector("#range:not(:empty)")
        assert page.inner_text("h1") == "<b>.csv"
        assert name in page.inner_text("#facts")
        assert page.inner_text("#range") == "2024-03-04 01:00 to 2024-03-06 01:00"
        assert min(page.evaluate(PAINTED, each) for each in ("days", "trace")) > 5000

        cells = page.locator("#totals tr", has_text="kettle").locator("td")
        assert float(cells.nth(1).inner_text()) == pytest.approx(kettle, abs=0.006)
        page.fill("#price", "2")
        assert float(cells.nth(3).inner_text()) == pytest.approx(2 * kettle, abs=0.006)

        page.click("#zoom-in")
        assert page.inner_text("#range") == "2024-03-04 13:00 to 2024-03-05 13:00"
        page.select_option("#run-filter", "kettle")
        start = page.locator("#runs button").first
        start.click()
        first, last = page.inner_text("#range").split(" to ")
        assert first < start.inner_text() < last < first[:10] + " 24"
        assert len(events) == 1  # The request for the page itself.
