"""Deals the pieces of a one-thread trace to imaginary cores, as nube's runtime would."""

import heapq
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

BARRIER = 5e-6


@dataclass
class Stretch:
    place: str
    pieces: list["Task"] = field(default_factory=list)
    # What each core pays before its first piece.
    scratch: float = 0.0


# Seconds of serial work, before, between and after parallel stretches.
Task = list[float | Stretch]


def parse(events: Iterable[tuple[str, float]]) -> Task:
    """Nest the events that `stop_trace` returns."""
    tasks: list[Task] = [[]]
    stretches: list[Stretch] = []
    for mark, seconds in events:
        if mark == "Scratch":
            stretches[-1].scratch = seconds
        elif mark == "Piece":
            stretches[-1].pieces.append([*tasks[-1], seconds])
            tasks[-1] = []
        elif mark == "Close" and stretches:
            tasks.pop()
            closed = stretches.pop()
            closed.scratch += seconds  # Freeing it.
            tasks[-1].append(closed)
        elif mark == "Close":
            tasks[-1].append(seconds)
        else:
            tasks[-1].append(seconds)
            stretches.append(Stretch(mark))
            tasks.append([])
    return tasks[0]


def quickest(runs: list[Task]) -> Task:
    """Each step's least time in several runs of one job, which leaves out the machine's hiccups."""

    def least(steps: tuple[Any, ...]) -> float | Stretch:
        if not isinstance(steps[0], Stretch):
            return min(steps)
        pieces = zip(*(step.pieces for step in steps), strict=True)
        scratch = min(step.scratch for step in steps)
        return Stretch(steps[0].place, [quickest(list(piece)) for piece in pieces], scratch)

    return [least(steps) for steps in zip(*runs, strict=True)]


def duration(task: Task, cores: int) -> float:
    return sum(_span(step, cores) if isinstance(step, Stretch) else step for step in task)


def losses(task: Task, cores: int) -> Counter[str]:
    """The seconds by which each stretch, and the serial work between two, misses an even share."""
    lost: Counter[str] = Counter()
    places = ["the start", *(step.place for step in task if isinstance(step, Stretch)), "the end"]
    passed = 0
    for step in task:
        if isinstance(step, Stretch):
            lost[step.place] += _span(step, cores) - _span(step, 1) / cores
            passed += 1
        else:
            lost[f"serial, from {places[passed]} to {places[passed + 1]}"] += step * (1 - 1 / cores)
    return lost


@dataclass(eq=False)
class _Open:
    """A stretch under way, and how the task that opened it goes on."""

    stretch: Stretch
    rest: Task
    outer: "_Open | None"
    drawn: int = 0
    done: int = 0

    def has_pieces(self) -> bool:
        return self.drawn < len(self.stretch.pieces)


def _span(whole: Stretch, cores: int) -> float:
    """A core stays with its stretch until all is drawn, then joins the oldest that has pieces."""
    ticks, offers, idle, now = count(), deque[_Open](), cores - 1, 0.0
    busy: list[tuple[float, int, Task, _Open | None]] = [(0.0, next(ticks), [whole], None)]

    def resume(wait: float, rest: Task, within: _Open | None) -> None:
        heapq.heappush(busy, (now + wait, next(ticks), rest, within))

    def draw(source: _Open, wait: float) -> None:
        source.drawn += 1
        resume(wait, source.stretch.pieces[source.drawn - 1], source)

    while busy:
        now, _, rest, within = heapq.heappop(busy)
        if rest and not isinstance(rest[0], Stretch):
            resume(rest[0], rest[1:], within)
        elif rest and isinstance(stretch := rest[0], Stretch):
            if stretch.pieces:
                offers.append(_Open(stretch, rest[1:], within))
                draw(offers[-1], stretch.scratch)
            else:
                resume(stretch.scratch, rest[1:], within)
        elif within:
            within.done += 1
            if within.has_pieces():
                draw(within, 0.0)
            elif within.done == len(within.stretch.pieces):
                resume(BARRIER * (min(cores, within.done) > 1), within.rest, within.outer)
            else:
                idle += 1
        while idle and offers:
            if offers[0].has_pieces():
                idle -= 1
                draw(offers[0], offers[0].stretch.scratch)
            else:
                offers.popleft()
    return now
