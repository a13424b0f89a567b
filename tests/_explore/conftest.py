import zipfile
from pathlib import Path
from types import SimpleNamespace
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import polars as pl
import pytest

import nube
from nube._explore.options import OPTIONS, checked
from nube._explore.plan import Plan
from nube._explore.plan_file import read_plan
from nube._explore.policy.columns import plan_columns
from nube._explore.policy.reading import read_table
from nube._explore.read.variables import read_variables


@pytest.fixture(scope="session")
def penguins():
    return Path(__file__).parents[2] / "examples" / "penguins.csv"


@pytest.fixture(scope="session")
def explored(penguins):
    return nube.explore(penguins, truth="species", k=3)


@pytest.fixture
def text_file(tmp_path):
    def write(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def workbook(tmp_path):
    """Write the least that makes an xlsx file, from a list of rows for each sheet."""

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return "" if value is None else f'<c r="{place}"><v>{value!r}</v></c>'

    def write(**sheets):
        listed, links = "", ""
        with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as book:
            for n, (name, rows) in enumerate(sheets.items(), 1):
                listed += f'<sheet name="{name}" sheetId="{n}" r:id="s{n}"/>'
                links += (
                    f'<Relationship Id="s{n}" Target="worksheets/sheet{n}.xml" Type="x/worksheet"/>'
                )
                body = ""
                for i, row in enumerate(rows, 1):
                    cells = (cell(f"{chr(65 + j)}{i}", value) for j, value in enumerate(row))
                    body += f'<row r="{i}">{"".join(cells)}</row>'
                sheet = f"<worksheet><sheetData>{body}</sheetData></worksheet>"
                book.writestr(f"xl/worksheets/sheet{n}.xml", sheet)
            office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
            root = f'<Relationship Id="w" Target="xl/workbook.xml" Type="{office}/officeDocument"/>'
            index = f'<workbook xmlns:r="{office}"><sheets>{listed}</sheets></workbook>'
            book.writestr("xl/workbook.xml", index)
            book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
            book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        return tmp_path / "book.xlsx"

    return write


@pytest.fixture(scope="session")
def quickly():
    """Explore with no map, and try k only up to 4. test_defaults.py has the full sweep."""

    def explore(table, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("nube._clusters.choose_k._ALWAYS_TRIED", 4)
            patch.setattr("nube._clusters.choose_k._MOST_TRIED", 4)
            return nube.explore(table, **{"tsne": False, "n_jobs": 1} | options)

    return explore


@pytest.fixture(scope="session")
def planned():
    """Plan and read a table, and stop there."""

    def read(source, fewest_rows=1, **options):
        plan = read_plan(options["plan"]) if "plan" in options else Plan()
        plan.override(checked(options, OPTIONS))
        table = read_table(
            pl.DataFrame(source) if isinstance(source, dict) else source, plan, fewest_rows
        )
        plan_columns(table, plan)
        variables = read_variables(table, plan.columns, plan, lambda column: column.is_held)
        return SimpleNamespace(
            plan=plan,
            table=table,
            roles={name: column.role.value for name, column in plan.columns.items()},
            values={x.name: x.values.to_list() for x in variables if x.plan.role.shapes},
            variables={x.name: x for x in variables},
            warnings=[caution.text for caution in table.cautions],
        )

    return read


@pytest.fixture(scope="session")
def table_of():
    """Read a table's cells, and stop there."""

    def read(source, **options):
        (plan := Plan()).override(checked(options, OPTIONS))
        return read_table(source, plan)

    return read


@pytest.fixture
def survey():
    """Three kinds of people, who differ in five habits and not in age."""
    random, kinds = np.random.default_rng(0), np.arange(150) % 3
    answers = np.where(random.random((5, 150)) < 0.85, kinds, random.integers(3, size=(5, 150)))
    habits = {f"habit {j}": np.array(["tea", "coffee", "water"])[x] for j, x in enumerate(answers)}
    return pd.DataFrame(habits).assign(age=random.integers(18, 80, 150), kind=kinds)


@pytest.fixture
def groups():
    """Three round groups of 40 rows, in turn."""
    noise = np.random.default_rng(0).normal(size=(120, 3))
    return pd.DataFrame(noise + 8 * np.eye(3)[np.arange(120) % 3], columns=list("abc"))


@pytest.fixture(scope="session")
def tickets():
    """Four subjects in turn, each with its own words and its own direction among 24 places."""
    subjects = [
        "parcel courier delivery tracking warehouse",
        "password login username locked authenticator",
        "invoice refund payment receipt overcharged",
        "battery charger overheating screen speaker",
    ]
    fillers = ["the", "my", "is", "and", "it", "of", "to", "with", "for", "a"]
    random, kinds = np.random.default_rng(0), np.arange(240) % 4

    def text(kind):
        words = zip(
            random.choice(fillers, 4), random.permutation(subjects[kind].split())[:4], strict=True
        )
        return " ".join(np.ravel(list(words)))

    return pl.DataFrame(
        {
            "body": [*map(text, kinds)],
            "stars": 1 + kinds + random.integers(2, size=240),
            "vector": np.eye(24)[kinds] + random.normal(0, 0.08, (240, 24)),
            "kind": kinds,
        }
    )
