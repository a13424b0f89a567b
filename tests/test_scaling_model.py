"""The model behind `make scaling`, on traces whose answers can be worked out."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

model = SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "benches/scaling/model.py"))
BARRIER = model.BARRIER


def stretch(*pieces, before=0.0):
    return [("somewhere", before), *(("Piece", piece) for piece in pieces), ("Close", 0.0)]


@pytest.mark.parametrize(("cores", "rounds"), [(2, 5), (4, 3), (64, 1)])
def test_equal_pieces_take_whole_rounds(cores, rounds):
    task = model.parse([*stretch(*[1.0] * 10, before=2.0), ("Close", 3.0)])
    assert model.duration(task, 1) == 15
    assert model.duration(task, cores) == pytest.approx(5 + rounds + BARRIER, abs=1e-9)


def test_a_late_long_piece_is_not_moved_forward():
    task = model.parse([*stretch(1.0, 1.0, 4.0), ("Close", 0.0)])
    assert model.duration(task, 2) == pytest.approx(5 + BARRIER, abs=1e-9)


def test_idle_cores_join_a_nested_stretch():
    inner = stretch(1.0, 1.0, 1.0, before=1.0)
    events = [
        ("outer", 0.0),
        *inner,
        ("Piece", 0.0),
        ("Piece", 0.5),
        ("Close", 0.0),
        ("Close", 0.0),
    ]
    assert model.duration(model.parse(events), 3) == pytest.approx(2 + 2 * BARRIER, abs=1e-9)


def test_every_core_pays_for_its_scratch():
    events = [("here", 0.0), ("Scratch", 2.0), ("Piece", 1.0), ("Piece", 1.0), ("Close", 0.0)]
    task = model.parse([*events, ("Close", 0.0)])
    assert [model.duration(task, n) for n in (1, 2)] == pytest.approx([4, 3 + BARRIER], abs=1e-9)
