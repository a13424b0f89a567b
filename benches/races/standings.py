"""Heats as records in a file of JSON lines, and the Markdown table made from them."""

import json
from pathlib import Path
from statistics import median
from typing import Any

from .card import Race

Heat = dict[str, Any]


def read(path: Path) -> list[Heat]:
    """Return the latest record of each race, library and seed."""
    heats = map(json.loads, path.read_text().splitlines())
    return list({(h["race"], h["library"], h["seed"]): h for h in heats}.values())


def medians(race: Race, heats: list[Heat]) -> dict[str, dict[str, float]]:
    """Return each library's median figures in one race, ours first."""
    result = {}
    for library in ("nube", "nube-1-thread", *race.peers):
        own = [h["figures"] for h in heats if (h["race"], h["library"]) == (race.name, library)]
        if own:
            result[library] = {key: median(figures[key] for figures in own) for key in own[0]}
            result[library]["runs"] = len(own)
    return result


def table(races: list[Race], heats: list[Heat]) -> str:
    header = "| Race | Library | Runs | Seconds | Times nube's | Extra MB | Quality |"
    lines = [header, "|---" * 7 + "|"]
    for race in races:
        rows = medians(race, heats)
        ours = rows.get("nube", {}).get("seconds", float("nan"))
        for position, (library, figures) in enumerate(rows.items()):
            runs, seconds, megabytes = map(figures.pop, ("runs", "seconds", "megabytes"))
            quality = ", ".join(f"{key} {_figure(key, value)}" for key, value in figures.items())
            lines.append(
                f"| {'' if position else race.name} | {library} | {runs} | {seconds:.3g} "
                f"| {seconds / ours:.2f} | {megabytes:.0f} | {quality} |"
            )
    return "\n".join(lines)


def _figure(key: str, value: float) -> str:
    digits = {"worst relative error": 1, "error": 6, "value": 9}.get(key, 4)
    return f"{value:.{digits}g}"
