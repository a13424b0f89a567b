import html
import re
import shlex
import xml.etree.ElementTree as ElementTree
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

import nube
from nube._cli import main


def section(result, name):
    page = html.unescape(re.search(r'srcdoc="(.*)"', result._repr_html_(), re.DOTALL)[1])
    return re.search(rf'id="{name}">(.*?)</(section|header|pre)>', page, re.DOTALL)[1]


def table_rows(markup):
    rows = re.findall(r"<tr.*?</tr>", markup, re.DOTALL)
    cells = [re.findall(r"<t[hd].*?>(.*?)</t[hd]>", row) for row in rows]
    return {html.unescape(first): list(map(html.unescape, rest)) for first, *rest in cells}


def test_profiles_are_means_in_original_units(explored, penguins):
    birds = pd.read_csv(penguins).assign(cluster=explored.rows["cluster"].to_numpy())
    means = [*birds.groupby("cluster")["body_mass_g"].mean(), birds["body_mass_g"].mean()]
    rows = table_rows(section(explored, "profiles"))
    assert rows["body_mass_g"] == [f"{mean:,.0f}" for mean in means]
    counts = pd.crosstab(birds["species"], birds["cluster"])
    assert rows["Adelie"] == list(map(str, counts.loc["Adelie"]))


def test_everything_dropped_or_filled_is_on_record(penguins, text_file):
    path = text_file(penguins.read_text().replace("39.5,17.4", "broken,17.4"))
    result = nube.explore(path, k=2, tsne=False)
    data = section(result, "data")
    assert table_rows(data)["year"] == ["describe", "It says in which year a row was observed."]
    assert table_rows(data)["bill_length_mm"][1].endswith("It has a gap in row 3.")
    assert "Left out rows 5 and 273" in data
    assert "'broken' in row 3" in html.unescape(section(result, "findings"))


def test_the_command_in_the_report_repeats_it(penguins, text_file, tmp_path, monkeypatch):
    path = text_file(penguins.read_text(), "it's.csv")
    result = nube.explore(path, random_state=7, exclude="body_mass_g", components=0.9)
    result.write(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert main([*shlex.split(html.unescape(section(result, "command")))[1:], "-q"]) == 0
    assert (tmp_path / "results/rows.csv").read_bytes() == (tmp_path / "rows.csv").read_bytes()


@pytest.mark.filterwarnings("error")
def test_names_stay_text_in_the_pictures():
    names = ["$a^{b$", "<b>&", "重さ"]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=names)
    components = section(nube.explore(frame, k=2, tsne=False), "components")
    circle = b64decode(re.findall(r'base64,(.*?)"', components)[1])
    assert set(names) <= set(ElementTree.fromstring(circle).itertext())
    assert set(names) <= table_rows(components).keys()


def test_the_page_is_small_links_to_nothing_and_names_no_folder(explored, penguins, tmp_path):
    explored.write(tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 3_000_000
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "default-src 'none'" in page
    markup = re.sub("<script>.*?</script>", "", page, flags=re.DOTALL)
    assert not re.search(r'https?:|href=|url\(|src="(?!data:)', markup)
    assert str(penguins.parent) not in page
