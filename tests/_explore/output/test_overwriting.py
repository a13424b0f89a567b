import shutil

import pytest

import nube
from nube._explore.output.overwriting import OUTPUTS


@pytest.fixture(params=["with checksums", "without"])
def folder(request, explored, tmp_path):
    """Earlier results, as this release writes them and as release 0.1 did."""
    explored.write(tmp_path)
    if request.param == "without":
        page = (tmp_path / "report.html").read_bytes()
        (tmp_path / "report.html").write_bytes(page[: page.rindex(b"\n<!--")])
    return tmp_path


def assert_refused(result, folder, name):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(FileExistsError, match=f"replace {name} in .*overwrite=True"):
        result.write(folder)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_earlier_results_are_replaced(quickly, groups, folder):
    quickly(groups, rows=False).write(folder)
    assert nube.load(folder / "model.nube").columns == ["a", "b", "c"]


def test_they_are_known_after_the_page_was_moved_away(explored, folder):
    (folder / "report.html").unlink()
    explored.write(folder)
    assert (folder / "report.html").exists()


@pytest.mark.parametrize("name", OUTPUTS)
@pytest.mark.parametrize("content", ["", '{"k": 3}'])
def test_a_users_file_is_replaced_only_on_request(explored, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert_refused(explored, tmp_path, name)
    explored.write(tmp_path, overwrite=True)
    assert (tmp_path / name).read_bytes() != content.encode()


def test_a_users_rows_among_earlier_results_stay(explored, folder, penguins):
    ours = (folder / "rows.csv").read_bytes()
    shutil.copy(penguins, folder / "rows.csv")
    assert_refused(explored, folder, "rows.csv")
    (folder / "rows.csv").write_bytes(b"".join(ours.splitlines(keepends=True)[:50]))
    assert_refused(explored, folder, "rows.csv")


def test_another_model_among_earlier_results_stays(explored, folder):
    nube.save(explored.model.pca, folder / "model.nube")
    assert_refused(explored, folder, "model.nube")


@pytest.mark.parametrize("name", ["report.html", "rows.csv"])
def test_an_edited_result_stays(explored, tmp_path, name, monkeypatch):
    # With four digits, an edit would go unnoticed once in 65,536 runs.
    monkeypatch.setattr("nube._explore.output.overwriting._CHECKSUM_DIGITS", 16)
    explored.write(tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes().replace(b"Dream", b"Dreem"))
    assert_refused(explored, tmp_path, name)


def test_the_input_stays_even_on_request(quickly, folder):
    with pytest.raises(ValueError, match="replace the input"):
        quickly(folder / "rows.csv", k=2, rows=False).write(folder, overwrite=True)


def test_an_edited_plan_stays_and_can_be_followed_where_it_is(quickly, groups, tmp_path):
    quickly(groups, rows=False).write(tmp_path)
    plan = tmp_path / "plan.toml"
    plan.write_text(
        edited := plan.read_text().replace("k = 3", "k = 2  # as agreed") + '1 = "Us"\n'
    )
    assert_refused(quickly(groups, rows=False), tmp_path, "plan.toml")
    nube.explore(groups, plan=plan).write(tmp_path)
    assert plan.read_text() == edited
    assert len(nube.load(tmp_path / "model.nube").cluster_numbers) == 2
    assert_refused(quickly(groups, rows=False), tmp_path, "plan.toml")
    nube.explore(groups, plan=plan, k=4).write(tmp_path)
    assert "k = 4" in plan.read_text()
