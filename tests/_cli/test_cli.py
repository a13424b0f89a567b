import dataclasses
import inspect
import io
import json
import subprocess
import sys
from pathlib import Path
from signal import SIGTERM, raise_signal

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nube
from nube._cli import commands, main
from nube._explore.options import Options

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


def test_explore_writes_four_files(results):
    names = {path.name for path in results.iterdir()}
    assert names == {"report.html", "rows.csv", "scores.json", "model.nube"}


def test_flags_reach_the_analysis(run):
    flags = ["--k", 4, "--no-tsne", "--exclude", "bill_depth_mm", "--include", "year", "--seed", 3]
    status, out, err = run("explore", PENGUINS, *flags)
    assert (status, err) == (0, "")
    assert out.startswith("342 rows, divided into 4 clusters")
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


def test_every_option_is_a_documented_flag_with_the_same_default():
    flags = inspect.signature(commands.explore).parameters
    manual = (PENGUINS.parents[1] / "docs" / "command-line.md").read_text(encoding="utf-8")
    for field in dataclasses.fields(Options):
        assert flags[field.name].default == (None if field.default == () else field.default)
        name = field.name.replace("_", "-")
        assert f"--{name}" in manual or f"--no-{name}" in manual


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
        patch.delattr("nube._explore.analyse")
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

    monkeypatch.setattr("nube._explore.analyse", interrupted)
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
