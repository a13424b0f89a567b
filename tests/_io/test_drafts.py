"""Drafts go once their run is dead, and only then."""

import subprocess
import sys

from nube._io.atomic import replacing

WRITER = """
import sys, pathlib
from nube._io.atomic import replacing
with replacing(pathlib.Path(sys.argv[1])) as (draft,):
    draft.write_text("half")
    print(flush=True)
    sys.stdin.read()
"""


def write(path):
    with replacing(path) as (draft,):
        draft.write_text("whole")


def test_a_killed_runs_draft_is_removed_by_the_next_and_a_live_runs_is_not(tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path / "theirs"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        (draft,) = tmp_path.iterdir()
        write(tmp_path / "ours")
        assert draft.read_text() == "half"
        other.kill()
        other.wait()
    write(tmp_path / "ours")
    assert [path.name for path in tmp_path.iterdir()] == ["ours"]


def test_a_draft_of_the_same_process_and_a_users_files_stay(tmp_path):
    names = {".nube-notes.part", "film.part", ".hidden"}
    for name in names:
        (tmp_path / name).touch()
    with replacing(tmp_path / "outer") as (draft,):
        draft.write_text("outer")
        write(tmp_path / "inner")
    assert {path.name for path in tmp_path.iterdir()} == names | {"inner", "outer"}
    assert (tmp_path / "outer").read_text() == "outer"
