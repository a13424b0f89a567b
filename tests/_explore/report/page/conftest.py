"""The report in headless Chromium, worked as a reader would work it."""

import csv
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import nube

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DRAWN = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Reader:
    """`page` is the tab, and `frame` holds the report."""

    def __init__(self, page, frame):
        self.page, self.frame = page, frame
        frame.wait_for_selector("#explorer[aria-busy=false]")
        frame.evaluate(DRAWN)

    def __getitem__(self, selector):
        return self.frame.locator(selector)

    def ask(self, script, argument=None):
        self.frame.evaluate(DRAWN)
        return self.frame.evaluate(script, argument)

    def places(self):
        """Where each row is drawn, in pixels from the map's corner."""
        return np.array(self.ask("Array.from(data.everyRow, (row) => map.frame.place(row))"))

    def selected(self):
        return self.ask("[...(state.selection?.rows ?? [])]")

    def corner(self, selector):
        self[selector].evaluate("(place) => place.scrollIntoView({ block: 'center' })")
        self.ask("0")
        box = self[selector].bounding_box()
        return np.array([box["x"], box["y"]])

    def drag(self, path, selector="#stage"):
        path, mouse = (self.corner(selector) + path).tolist(), self.page.mouse
        mouse.move(*path[0])
        mouse.down()
        for point in path:
            mouse.move(*point, steps=2)
        mouse.up()

    def lasso_around(self, rows):
        places = self.places()[rows]
        (left, top), (right, bottom) = places.min(axis=0) - 6, places.max(axis=0) + 6
        self.drag([(left, top), (right, top), (right, bottom), (left, bottom)])

    def rename(self, number, name):
        self.frame.get_by_label(f"Rename cluster {number}", exact=True).click()
        self.page.keyboard.insert_text(name) if name else self.page.keyboard.press("Delete")
        self.page.keyboard.press("Enter")

    def download(self):
        with self.page.expect_download() as started:
            self["#download"].click()
        with open(started.value.path(), encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        return pd.DataFrame(rows, columns=header)


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def read(browser, tmp_path):
    """Open a result's report. The test fails if the page logs anything or asks for anything."""
    contexts, trouble = [], []

    def open_report(result, in_notebook=False, **device):
        path = tmp_path / "report.html"
        if in_notebook:
            path.write_text(f"<meta charset=utf-8>{result._repr_html_()}", encoding="utf-8")
        else:
            result.write(tmp_path)
        device.setdefault("viewport", {"width": 1280, "height": 1000})
        contexts.append(browser.new_context(offline=True, **device))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.stack))
        page.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))
        page.goto(path.as_uri())
        return Reader(page, page.frames[-1])

    yield open_report
    for context in contexts:
        context.close()
    assert trouble == []


@pytest.fixture(scope="session")
def shoppers():
    """Three far groups in turn, with every kind of column that a description treats apart."""
    random, kinds = np.random.default_rng(0), np.arange(240) % 3
    numbers = (
        random.normal(size=(240, 6)) + 7 * np.array([[0, 0, 0, 1, 1, 0], [1] * 6, [0] * 6])[kinds]
    )
    numbers[kinds == 2, :2] += [7, -7]
    shops = np.array(["north", "south", "Shop east", None])
    return pd.DataFrame(
        {
            "name": [f"Zoë {row}" if row == 77 else f"shopper {row}" for row in range(240)],
            "income": np.where(random.random(240) < 0.05, np.nan, 40_000 + 3000 * numbers[:, 0]),
            "visits": (numbers[:, 1] + 20).round(),
            "dose": 1e-9 * numbers[:, 2],
            "mass": 1e20 * numbers[:, 3],
            "how satisfied were you, all in all, with the delivery": numbers[:, 4].round(2),
            "age": (40 + 2 * numbers[:, 5]).astype("float32"),
            "year": 2000 + 5 * kinds + random.integers(8, size=240),
            "shop": shops[np.where(random.random(240) < 0.6, kinds, random.integers(4, size=240))],
            "member": (random.random(240) < 0.2 + 0.3 * kinds).astype(int),
        }
    )


@pytest.fixture(scope="session")
def shopped(shoppers):
    return nube.explore(shoppers, names="name", categories="none", transform="none")
