"""The report can be mailed: what it holds, and what stays out."""

import html
import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest

ROWS = np.arange(120)
SHUFFLED = np.random.default_rng(0).permutation(120)
PRIVATE = {
    "all differ": [f"secret{row}@clinic.test" for row in ROWS],
    "in pairs": [f"Secret {row // 2}" for row in ROWS],
    "three addresses": [f"secret{row % 3}@clinic.test" for row in ROWS],
    "often missing": [f"secret {row // 3}" if row < 40 else None for row in ROWS],
    "sentences": [f"secret {row % 15} came back about the same thing" for row in ROWS],
    "serials": [f"SECRET-{row % 20:04}" for row in ROWS],
    "patient_id": [f"secret {row % 4}" for row in ROWS],
    "surname": [f"secret {row % 15}" for row in ROWS],
    "dialled": [f"(020) 7946-{row % 6:04}" for row in ROWS],
    "half numbers": [f"7946{row:03}" if row % 2 else f"secret{row}" for row in ROWS],
    "long numbers": np.where(ROWS % 9, 4_479_460_000 + 7919 * (SHUFFLED % 80), np.nan),
    "counter": np.where(ROWS % 7, 79_460 + SHUFFLED.clip(4), np.nan),
    "steps": 79_460 + 13 * SHUFFLED,
    "drawn": np.random.default_rng(0).integers(10**7, 10**8, 120)[ROWS % 100],
    "member": SHUFFLED // 2,
    "clock": 1.7e9 + 3600.5 * (SHUFFLED // 2),
    "seen": pd.date_range("2031-01-01", periods=120, freq="7h")[ROWS // 2],
}


def page_of(result):
    return html.unescape(re.search(r'srcdoc="(.*)"', result._repr_html_(), re.DOTALL)[1])


def without_code(page):
    return re.sub(r'<script>.*?</script>|base64,[^"]*|data-block="[^"]*', "", page, flags=re.DOTALL)


def held(result):
    data = re.search(r'"application/json">(.*?)</script>', page_of(result))[1]
    return {column["name"]: column for column in json.loads(data)["columns"]}


def everything_but_rows(result):
    model = pickle.dumps(result.model).decode("latin-1")
    return f"{without_code(page_of(result))}{result}{result.clusters}{result.plan}{model}".lower()


@pytest.mark.parametrize("categories", ["auto", "all"])
def test_identifiers_and_free_text_stay_out(quickly, groups, categories):
    result = quickly(groups.assign(**PRIVATE, side=["east", "west"] * 60), categories=categories)
    assert list(held(result)) == ["a", "b", "c", "side"]
    assert not re.search("secret|7946|2031-", everything_but_rows(result))
    assert "Kept out of the report: all differ" in result.findings[-1]


def test_they_come_in_on_request(quickly, groups):
    options = {
        "show": "in pairs",
        "names": "all differ",
        "describe": ["patient_id", "often missing"],
    }
    columns = held(quickly(groups.assign(**PRIVATE), **options))
    assert list(columns) == ["a", "b", "c", "all differ", "in pairs", "patient_id"]
    assert set(columns["in pairs"]["texts"]) == set(PRIVATE["in pairs"])


def test_words_in_a_few_cells_of_a_held_column_stay_out(quickly, groups):
    table = groups.astype(object).assign(status=["open", "closed"] * 60)
    table.loc[:3, "status"] = ["secret", "secret", "secret too", None]
    table.loc[:3, "a"] = ["ask the secretary first", "secret@b.io", "Ann Secret", "n.d."]
    result = quickly(table)
    assert "secret" not in everything_but_rows(result)
    assert held(result)["status"]["texts"] == ["(rare)", "closed", "open"]
    assert held(result)["a"]["texts"] == ["(text)", "n.d."]
    assert "secret too" in held(quickly(table, show="status"))["status"]["texts"]


def test_an_excluded_column_is_only_in_the_rows_and_a_describing_one_shapes_nothing(
    quickly, groups, tmp_path
):
    table = groups.assign(illness=np.resize(["gout", "mumps", "croup"], 120), dose=SHUFFLED**0.5)
    result = quickly(table, exclude=["illness", "dose"])
    text = everything_but_rows(result)
    assert not re.search("illness|dose|mumps", text)
    result.write(tmp_path)
    assert pd.read_csv(tmp_path / "rows.csv")["illness"].tolist() == table["illness"].tolist()

    described = quickly(table, describe=["illness", "dose"])
    assert described.rows.equals(result.rows)
    assert list(held(described)) == list(table) and "mumps" in str(described)


@pytest.mark.parametrize(
    "other", ["columns", "include", "describe", "show", "names", "truth", "categories"]
)
def test_an_excluded_column_can_have_no_other_use(quickly, groups, other):
    with pytest.raises(ValueError, match=f"'a' cannot be in both exclude and {other}"):
        quickly(groups, exclude="a", **{other: "a"})


def test_other_conflicts_are_refused(quickly, groups):
    with pytest.raises(ValueError, match="both describe and include"):
        quickly(groups, describe="a", include="a")
    with pytest.raises(ValueError, match=r"show .* rows=False"):
        quickly(groups, show="a", rows=False)


@pytest.mark.parametrize("keep_unusual", [False, True])
def test_a_page_without_rows_has_none(quickly, groups, keep_unusual):
    table = groups.assign(kind=[*"xyz"] * 40).set_axis(PRIVATE["all differ"])
    table.iloc[4, [1, 3]], table.iloc[7, 0], table.iloc[9, :3] = (777, "secret"), np.nan, np.nan
    options = {"k": 3 + keep_unusual, "keep_unusual": keep_unusual, "tsne": keep_unusual}
    result = quickly(table, rows=False, truth="kind", **options)
    page = page_of(result)
    assert "<script" not in page and 'src="data:image/png' in page
    text = " ".join(without_code(page).split())
    assert "holds no rows</b>, only summaries and pictures of 4 columns: a, b, c and kind" in text
    assert not re.search(r"secret|\b777\b|\b[Rr]ows? \d|Typical", text)
    assert ("Too few rows to describe" in text) == keep_unusual
    assert result.clusters[1].sentence in html.unescape(text)
    assert keep_unusual or "(row 5), where b is 777" in result.warnings[-1]
