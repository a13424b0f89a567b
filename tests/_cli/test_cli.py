import inspect
import io
import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from signal import SIGTERM, raise_signal

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nube
from nube._cli import main
from nube._explore.options import OPTIONS

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    assert main(["explore", str(PENGUINS), "--truth", "species", "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())


def test_explore_writes_five_files(results):
    names = {path.name for path in results.iterdir()}
    assert names == {"report.html", "rows.csv", "scores.json", "model.nube", "plan.toml"}


def test_flags_reach_the_analysis(run):
    flags = ["--k", 4, "--no-tsne", "--exclude", "bill_depth_mm", "--include", "year", "--seed", 3]
    status, out, err = run("explore", PENGUINS, *flags)
    assert (status, err) == (0, "")
    assert out.startswith("342 rows") and "4 clusters" in out
    same = nube.explore(PENGUINS, k=4, exclude="bill_depth_mm", include="year", random_state=3)
    assert json.loads(Path("results/scores.json").read_text()).items() >= same.scores.items()


def test_the_flags_for_real_tables_reach_the_analysis(run):
    flags = ["--categories", "year,sex", "--transform", "body_mass_g", "--names", "island"]
    flags += ["--rotation", "varimax", "--components", "parallel", "--keep-unusual", "--no-tsne"]
    status, out, _ = run("explore", PENGUINS, *flags)
    model = nube.load("results/model.nube")
    assert (status, model.pca.rotation, list(model.logarithms)) == (0, "varimax", ["body_mass_g"])
    assert model.categories["year"] == ["2007", "2008", "2009"]
    assert "named by island (--names)" in " ".join(out.split())


def test_messages_name_flags_here_and_keywords_in_python(run):
    assert "--k must be below" in run("explore", PENGUINS, "--k", 999)[2]
    with pytest.raises(ValueError, match=r"^k must be below"):
        nube.explore(PENGUINS, k=999)


def test_every_option_is_a_flag_and_a_keyword_that_the_manual_has(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    manual = "".join(
        path.read_text("utf-8") for path in (PENGUINS.parents[1] / "docs").glob("*.md")
    )
    shown = run("explore", "--help")[1]
    for name in OPTIONS:
        flag = name.replace("_", "-")
        assert f"--{flag}" in shown and f"\n{name}" in inspect.getdoc(nube.explore)
        assert f"--{flag}" in manual or f"--no-{flag}" in manual


def test_a_flag_overrides_the_plan_and_one_that_is_not_passed_does_not(run):
    Path("mine.toml").write_text(
        "[clusters]\nk = 4\n[analysis]\ntsne = false\n[sharing]\nrows = false"
    )
    assert run("explore", PENGUINS, "--plan", "mine.toml", "--k", 2)[0] == 0
    rows = pd.read_csv("results/rows.csv")
    assert rows["cluster"].max() == 2 and "tsne_x" not in rows


@pytest.mark.parametrize(
    ("name", "read"),
    [("a.xlsx", partial(pd.read_excel, engine="openpyxl")), ("a.parquet", pd.read_parquet)],
)
def test_apply_writes_the_format_that_the_name_says(run, results, name, read):
    for _ in range(2):  # It knows its own file again.
        assert run("apply", results / "model.nube", PENGUINS, "--out", name)[0] == 0
    rows, fitted = read(name), pd.read_csv(results / "rows.csv")
    assert_allclose(
        rows[["body_mass_g", "cluster", "PC1"]], fitted[["body_mass_g", "cluster", "PC1"]]
    )


def test_compare_tells_how_shares_and_profiles_moved_and_who_did(run, results):
    old = pd.read_csv(results / "rows.csv").dropna(subset="cluster").iloc[:, :9]
    old["ring"] = [f"<b>{row}" for row in range(len(old))]
    new = old[(old["cluster"] != 1) | (old.index % 2 == 0)].copy()
    new.loc[new["species"] == "Gentoo", "body_mass_g"] += 400
    mover, model = new.index[0], new[new["species"] == "Gentoo"].iloc[0]
    new.loc[mover, "bill_length_mm":"body_mass_g"] = model["bill_length_mm":"body_mass_g"]
    old.to_csv("old.csv", index=False)
    new.to_csv("new.csv", index=False)

    for _ in range(2):
        status, out, _ = run(
            "compare", results / "model.nube", "old.csv", "new.csv", "--names", "ring"
        )
        assert status == 0
    text, placed = " ".join(out.split()), nube.load(results / "model.nube").apply(new)["cluster_2"]
    assert f"shrank from {(old['cluster'] == 1).mean():.1%} to {(placed == 1).mean():.1%}" in text
    assert "body_mass_g rose from" in text and "bill_depth_mm rose" not in text
    moved = (placed != new["cluster"]).sum()
    assert f"{moved} changed cluster. 0 came, and {len(old) - len(new)} went" in text
    page = Path("comparison.html").read_text("utf-8")
    assert "&lt;b&gt;0" in page and "<b>0" not in page and "<script" not in page

    Path("comparison.html").write_text("mine")
    assert run("compare", results / "model.nube", "old.csv", "old.csv")[0] == 1
    same = run("compare", results / "model.nube", "old.csv", "old.csv", "--overwrite")[1]
    assert "No cluster's share has clearly changed" in " ".join(same.split())


def test_apply_writes_csv_and_warns_of_kilograms(run, results):
    pd.read_csv(PENGUINS).head(3).assign(body_mass_g=[3750, 3.8, 3250]).to_csv("new.csv")
    status, out, err = run("apply", results / "model.nube", "new.csv")
    rows, fitted = pd.read_csv(io.StringIO(out)), pd.read_csv(results / "rows.csv")
    assert status == 0
    assert_allclose(rows.loc[[0, 2], "cluster":"PC4"], fitted.loc[[0, 2], "cluster":"PC4"])
    assert rows["tsne_x"].notna().all()
    assert "warning: body_mass_g is far outside" in err
    assert run("apply", results / "model.nube", "new.csv", "--out", "placed.csv")[:2] == (0, "")
    assert Path("placed.csv").read_text() == out


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["explore", "nowhere.csv"], 1, "no file nowhere.csv"),
        (["explore", PENGUINS, "--truth", "specie"], 1, "Did you mean 'species'"),
        (["explore", PENGUINS, "--out", "pca.nube"], 1, "not a folder"),
        (["explore", PENGUINS, "--k", "many"], 2, "--k"),
        (["explore", PENGUINS, "--colour"], 2, "--colour"),
        (["explore", PENGUINS, "--components", "few"], 2, "--components"),
        (["explore"], 2, "FILE"),
        (["apply", PENGUINS, PENGUINS], 1, "not a nube model"),
        (["apply", "pca.nube", PENGUINS], 1, "holds a PCA"),
        (["apply", "model.nube", PENGUINS, "--out", "model.nube"], 1, "replace the input"),
        (["explore", PENGUINS, "--plan", "nowhere.toml"], 1, "no plan nowhere.toml"),
        (["apply", "model.nube", PENGUINS, "--out", "rows.xls"], 1, "the formats are"),
        (["compare", "model.nube", PENGUINS, PENGUINS, "--names", "sex"], 1, "more than once"),
        (["apply", "model.nube", PENGUINS, "--out", "no/rows.csv"], 1, "no folder"),
    ],
)
def test_an_error_is_one_line_and_writes_nothing(run, results, arguments, status, cause):
    nube.save(nube.PCA(1).fit([[0, 1], [2, 5], [3, 4]]), "pca.nube")
    Path("model.nube").write_bytes((results / "model.nube").read_bytes())
    code, out, err = run(*arguments)
    assert (code, out, err.count("\n")) == (status, "", 1)
    assert err.startswith("error: ")
    assert cause in err
    assert len(list(Path().iterdir())) == 2


def test_a_foreign_file_is_refused_before_the_work_and_replaced_on_request(run, monkeypatch):
    Path("rows.csv").write_text("mine")
    with monkeypatch.context() as patch:
        patch.delattr("nube._explore.exploration.analyse")
        status, _, err = run("explore", PENGUINS, "--out", ".")
    assert (status, Path("rows.csv").read_text()) == (1, "mine")
    assert "rows.csv" in err and "--overwrite" in err
    flags = ["--overwrite", "--no-rows", "--model-rows", "--k", 2, "--no-tsne"]
    assert run("explore", PENGUINS, "--out", ".", *flags)[0] == 0
    assert "holds no rows" in Path("report.html").read_text(encoding="utf-8")
    assert len(nube.load("model.nube").kmeans.labels_) == 342


def test_apply_replaces_only_its_own_rows(run, results):
    command = ["apply", results / "model.nube", PENGUINS, "--out"]
    Path("placed.csv").write_text("a,cluster\n1,2\n")
    for kept in (Path("placed.csv"), results / "rows.csv"):
        before = kept.read_bytes()
        assert (run(*command, kept)[0], kept.read_bytes()) == (1, before)
    assert run(*command, "placed.csv", "--overwrite")[0] == 0
    assert run(*command, "placed.csv")[0] == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no gentle termination")
def test_a_terminated_run_removes_its_drafts(run, monkeypatch):
    monkeypatch.setattr("nube._explore.exploration.save", lambda *_: raise_signal(SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        run("explore", PENGUINS, "--k", 2, "--no-tsne", "--no-rows")
    assert list(Path("results").iterdir()) == []


def test_an_interrupt_ends_quietly(run, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("nube._explore.exploration.analyse", interrupted)
    status, out, err = run("explore", PENGUINS)
    assert (status, out, err.strip()) == (130, "", "")


def test_text_cannot_steer_the_terminal(run):
    assert "\x1b" not in run("explore", "\x1b[2J.csv")[2]


def test_help_runs_as_a_module_without_the_heavy_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "nube", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "explore" in done.stdout
    assert not {"sklearn", "polars", "matplotlib"} & set(done.stderr.split())


def test_a_missing_extra_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "typer", None)
    status, _, err = run("--help")
    assert status == 1
    assert "[cli]" in err
