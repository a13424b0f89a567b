"""The report in headless Chromium, worked as a reader would work it."""

import html
import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import nube
from nube._explore.report import map_data

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = "</script><img src=x onerror=\"document.title='run'\">"
NAMES = [f"<b>{number}" for number in range(60)]
WATCH = "<script>const errors = []; onerror = (message) => errors.push(message);</script>"
READER = """<script>
const seen = { errors };
const place = (i) => plot.toScreen(plot.view.x[i], plot.view.y[i]);
const texts = (id) => [...byId(id).children].map((child) => child.textContent);
function fire(Kind, type, [x, y], more) {
  const { left, top } = plot.canvas.getBoundingClientRect();
  plot.canvas.dispatchEvent(new Kind(type, { clientX: left + x, clientY: top + y, ...more }));
}
function colourAt(i) {
  plot.labels = [];
  plot.draw();
  return [...plot.context.getImageData(...place(i), 1, 1).data.slice(0, 3)];
}
function choose(name) {
  byId("colour-by").value = name;
  byId("colour-by").dispatchEvent(new Event("change"));
}
const first = data.rows.indexOf(1);
const apart = () => Math.abs(place(0)[0] - place(1)[0]);
const [home, gap] = [place(first), apart()];
seen.painted = colourAt(first);
seen.legend = texts("legend");
fire(WheelEvent, "wheel", home, { deltaY: -100 });
const drift = Math.hypot(...place(first).map((x, j) => x - home[j]));
seen.zoom = { growth: apart() / gap, drift };
for (let i = 0; i < 9; i++) fire(WheelEvent, "wheel", place(first), { deltaY: -100 });
fire(PointerEvent, "pointermove", place(first));
seen.tip = texts("tip");
const before = place(first);
fire(PointerEvent, "pointerdown", [100, 100], { pointerId: 1 });
fire(PointerEvent, "pointermove", [130, 110]);
fire(PointerEvent, "pointerup", [130, 110]);
seen.drag = place(first).map((x, j) => x - before[j]);
byId("zoom-reset").click();
seen.reset = apart() / gap;
choose("note");
seen.notes = texts("legend");
byId("legend").lastChild.click();
seen.faded = colourAt(first);
choose("size");
seen.ramp = texts("legend");
byId("views").lastChild.click();
seen.axes = plot.view.axes;
const writtenOnMap = [];
plot.context.fillText = (text) => writtenOnMap.push(text);
plot.draw();
seen.named = [...writtenOnMap];
byId("show-names").click();
writtenOnMap.length = 0;
plot.draw();
seen.unnamed = writtenOnMap;
seen.title = document.title;
seen.images = document.querySelectorAll("img:not([src^='data:'])").length;
document.body.replaceChildren(JSON.stringify(seen));
</script>"""


def table(rows=60):
    noise = np.random.default_rng(0).normal(size=(rows, 2))
    frame = pd.DataFrame(noise + 9 * (np.arange(rows) % 3 == 0)[:, None], columns=["size", HOSTILE])
    return frame.round(3).assign(note=np.where(np.arange(rows) < 20, HOSTILE, "plain"))


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("needs Chromium")
    folder = tmp_path_factory.mktemp("page")
    nube.explore(table().assign(who=NAMES), k=2, truth="note").write(folder)
    page = (folder / "report.html").read_text(encoding="utf-8")
    worked = page.replace("<body>", f"<body>{WATCH}").replace("</body>", f"{READER}</body>")
    (folder / "worked.html").write_text(worked, encoding="utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    command = [CHROMIUM, *flags, f"--user-data-dir={folder / 'profile'}", "--dump-dom"]
    address = (folder / "worked.html").as_uri()
    dom = subprocess.run([*command, address], capture_output=True, check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)", dom.decode())[1].split("</body>")[0]))


def test_points_are_painted_in_their_clusters_colours(seen):
    assert seen["errors"] == []
    assert seen["legend"] == ["● Cluster 1 (40)", "● Cluster 2 (20)"]
    orange = list(bytes.fromhex(map_data.marker(1)[0][1:]))
    assert seen["painted"] == pytest.approx(orange, abs=32)  # Points are an eighth see-through.


def test_the_map_zooms_about_the_pointer_moves_and_resets(seen):
    assert seen["zoom"]["growth"] > 1.2
    assert seen["zoom"]["drift"] < 1
    assert seen["drag"] == pytest.approx([30, 10])
    assert seen["reset"] == 1


def test_pointing_shows_the_row(seen):
    row = [text for name, value in table().iloc[0].items() for text in (name, str(value))]
    assert seen["tip"] == ["<b>0 (row 1)", "Cluster 2", *row, "who", "<b>0"]


def test_rows_are_named_on_the_map_until_that_is_turned_off(seen):
    assert len(set(seen["named"]) & set(NAMES)) > 10
    assert not set(seen["unnamed"]) & set(NAMES)


def test_any_column_colours_either_view(seen):
    assert seen["notes"] == [f"● {HOSTILE} (20)", "● plain (40)"]
    assert seen["faded"] != seen["painted"]
    assert seen["ramp"][::2] == [str(table()["size"].min()), str(table()["size"].max())]
    assert seen["axes"][0].startswith("PC1")


def test_the_tables_text_stays_text(seen):
    assert (seen["images"], seen["title"]) == (
        0,
        "Table: 60 rows, divided into 2 clusters as asked",
    )


def test_a_huge_table_is_thinned_and_keeps_the_columns_asked_for(monkeypatch, tmp_path):
    monkeypatch.setattr(map_data, "MOST_POINTS", 50)
    monkeypatch.setattr(map_data, "MOST_CELLS", 100)
    nube.explore(table().assign(year=2020), k=2, tsne=False, truth="note", show="year").write(
        tmp_path
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    assert [column["name"] for column in data["columns"]] == ["Cluster", "note", "year"]
    assert "It shows 50 rows" in page
    assert "2 of the 4 columns" in page
