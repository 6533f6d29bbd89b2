"""Uses a report in headless Chromium as a reader would, and compares what it shows with results.csv.

    python3 check_report.py RESULTS_FOLDER METRIC

It needs the `playwright` package, and `chromium` on PATH. Some row must have a log.
"""

import csv
import shutil
import sys
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from playwright.sync_api import Page, sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PAGE_SIZE = 25

Row = dict[str, str]


def shown(page: Page, column: str) -> list[str]:
    """The full values that one column of the table shows."""
    place = page.locator("#table th").all_text_contents().index(column) + 1
    cells = page.locator(f"#table td:nth-child({place})")
    return cells.evaluate_all("cells => cells.map(cell => cell.title)")


def check_sorting(page: Page, rows: list[Row], metric: str) -> None:
    values = sorted(float(row[metric]) for row in rows if row[metric])
    assert values[0] < values[-1], "the values must differ"
    for expected in (values, values[::-1]):
        page.locator("#table th").get_by_role("button", name=metric).click()
        assert [float(text) for text in shown(page, metric) if text] == expected[:PAGE_SIZE]
    if len(rows) > PAGE_SIZE:
        page.click("#next")
        second = [float(text) for text in shown(page, metric) if text]
        assert second == values[::-1][PAGE_SIZE : 2 * PAGE_SIZE]


def check_filtering(page: Page, rows: list[Row]) -> None:
    last = rows[-1]
    page.fill("#filter", last["case"])
    assert shown(page, "challenger") == [last["challenger"]]
    assert shown(page, "dataset") == [last["dataset"]]
    page.fill("#filter", "no row holds zzz")
    assert page.text_content("#shown") == "no rows"
    page.fill("#filter", "")
    for status in {row["status"] for row in rows}:
        page.select_option("#status", status)
        expected = sum(row["status"] == status for row in rows)
        assert page.text_content("#shown").endswith(f" of {expected:,}")
    page.select_option("#status", "")


def check_theme(page: Page) -> None:
    def background() -> str:
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.click("#theme")
    assert background() == light


def check_figures(page: Page, folder: Path) -> None:
    """Each figure's file is well-formed XML."""
    links = page.locator("figcaption a").evaluate_all("links => links.map(link => link.href)")
    assert len(links) == len(list(folder.glob("figures/*.svg"))) > 0
    faults = """svg => new DOMParser().parseFromString(svg, 'image/svg+xml')
        .querySelector('parsererror')?.textContent"""
    for link in links:
        assert page.evaluate(faults, read(link)) is None, link


def check_log_link(page: Page) -> None:
    with page.expect_navigation():
        page.locator("#table").get_by_role("link", name="log").first.click()
    assert page.url.endswith(".log")
    assert page.inner_text("body").strip() == read(page.url).strip() != ""


def read(url: str) -> str:
    return Path(url2pathname(urlparse(url).path)).read_text(encoding="utf-8")


def main(folder: Path, metric: str) -> None:
    with open(folder / "results.csv", newline="", encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
    faults, requests = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(color_scheme="light")
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url))
        report = (folder / "report.html").as_uri()
        page.goto(report)
        check_sorting(page, rows, metric)
        check_filtering(page, rows)
        is_unoptimised = any(row["optimized"] == "false" for row in rows)
        assert ("unoptimised" in page.inner_text("#rows")) == is_unoptimised
        check_theme(page)
        check_figures(page, folder)
        check_log_link(page)
        assert requests == [report, page.url], requests
        browser.close()
    assert not faults, faults


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2])
