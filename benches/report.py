"""Times the report in headless Chromium: `python -m benches.report [TABLE...]`."""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import Browser, Page, sync_playwright

import nube

from .explore import PENGUINS, write_fashion, write_mixed

RUNS = 5
# From the event that asks for something to the end of the frame that shows it. Bokeh paints in the
# frame after the change, and the browser has finished with that one when the next begins.
STOPWATCH = """(type) => {
  window.timing = new Promise((done) => addEventListener(type, async ({ timeStamp }) => {
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    done((performance.now() - timeStamp) / 1000);
  }, { once: true, capture: true }));
}"""


def write_numbers(path: Path, rows: int = 100_000) -> None:
    """Eight kinds of named row, in 20 columns of numbers that all differ: the heaviest to carry."""
    random = np.random.default_rng(0)
    X = random.normal(size=(8, 20))[random.integers(8, size=rows)] + random.normal(size=(rows, 20))
    names = pl.Series("name", [f"customer {row}" for row in range(rows)])
    pl.DataFrame(X).with_columns(names).write_parquet(path)


TABLES = {
    "penguins": lambda path: pl.read_csv(PENGUINS).write_parquet(path),
    "numbers": write_numbers,
    "mixed": lambda path: write_mixed(path, 100_000),
    "fashion": write_fashion,
    "million": write_mixed,
}


def lasso(page: Page, run: int) -> None:
    """A circle of 100 corners around about half of the map."""
    box = page.locator("#stage").bounding_box()
    assert box
    turns, radius = np.linspace(0, 2 * np.pi, 100), (0.3 + 0.03 * run) * box["height"]
    xs = box["x"] + 0.45 * box["width"] + radius * np.cos(turns)
    ys = box["y"] + 0.5 * box["height"] + radius * np.sin(turns)
    page.mouse.move(xs[0], ys[0])
    page.mouse.down()
    for x, y in zip(xs, ys, strict=True):
        page.mouse.move(x, y)
    page.mouse.up()


def measure(browser: Browser, report: Path, run: int) -> dict[str, float]:
    """Return the seconds of each action, the first of its kind in a new tab."""
    page = browser.new_page(viewport={"width": 1280, "height": 1000})
    start = time.perf_counter()
    page.goto(report.as_uri())
    page.wait_for_function("document.getElementById('explorer').ariaBusy === 'false'")
    page.evaluate("new Promise(requestAnimationFrame)")
    seconds = {"open": time.perf_counter() - start}
    page.evaluate("document.getElementById('explorer').scrollIntoView()")
    actions = {
        "lasso": ("pointerup", lambda: lasso(page, run)),
        "switch k": ("click", page.locator("#explorer [data-k][aria-pressed=false]").first.click),
        "search": ("input", lambda: page.fill("#search", "er 12")),
        "zoom": ("click", page.locator("#zoom-in").click),
    }
    for name, (event, act) in actions.items():
        page.evaluate(STOPWATCH, event)
        act()
        seconds[name] = page.evaluate("window.timing")
    assert page.evaluate("state.selection.rows.length") > 0
    page.close()
    return seconds


def main() -> None:
    print("| Table | Rows | MB | Open | Lasso | Switch k | Search | Zoom |\n" + "|---" * 8 + "|")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        table, report = Path(folder, "table.parquet"), Path(folder, "report.html")
        for name in sys.argv[1:] or TABLES:
            TABLES[name](table)
            result = nube.explore(
                table, tsne=name != "million", names="name" if name == "numbers" else None
            )
            result.write(folder)
            runs = [measure(browser, report, run) for run in range(RUNS)]
            medians = (statistics.median(run[action] for run in runs) for action in runs[0])
            sizes = f"{len(result.rows):,} | {report.stat().st_size / 1e6:.1f}"
            print(f"| {name} | {sizes} | {' | '.join(f'{x:.2f}' for x in medians)} |", flush=True)


if __name__ == "__main__":
    main()
