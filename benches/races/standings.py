"""Heats as records in a file of JSON lines, and the Markdown tables made from them."""

import json
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from .card import Race

Heat = dict[str, Any]


def read(path: Path) -> list[Heat]:
    """Return the latest record of each race, library and seed."""
    heats = map(json.loads, path.read_text().splitlines())
    return list({(h["race"], h["library"], h["seed"]): h for h in heats}.values())


class Result(NamedTuple):
    """Each library's median figures in one race."""

    race: str
    figures: dict[str, dict[str, float]]

    @classmethod
    def of(cls, race: Race, heats: list[Heat]) -> "Result | None":
        figures = {}
        for library in ("nube", *race.peers):
            own = [h["figures"] for h in heats if (h["race"], h["library"]) == (race.name, library)]
            if own:
                figures[library] = {key: median(each[key] for each in own) for key in own[0]}
        return cls(race.name, figures) if "nube" in figures else None

    @property
    def peers(self) -> list[str]:
        """The quickest is first. Plain NumPy is a baseline, and no peer."""
        return sorted(self.figures.keys() - {"nube", "numpy"}, key=self.lead)

    def lead(self, library: str) -> float:
        return self.figures[library]["seconds"] / self.figures["nube"]["seconds"]

    def lead_text(self, library: str) -> str:
        lead = self.lead(library)
        return f"{lead:.{0 if lead >= 10 else 1 if lead >= 1 else 2}f}×"

    def text(self, key: str, libraries: list[str]) -> str:
        forms = {"megabytes": ".0f", "worst error": ".0e", "error": ".6g", "value": ".9g"}
        form = forms.get(key, ".3g" if key == "seconds" else ".4g")
        return " / ".join(format(self.figures[library][key], form) for library in libraries)


def table(results: list[Result]) -> str:
    """A pair of figures has nube's, and then the quickest peer's."""
    rows = []
    for result in results:
        pair = ["nube", *result.peers[:1]]
        leads = [f"{result.lead_text(peer)} {peer}" for peer in result.peers]
        judged = [key for key in result.figures["nube"] if key not in ("seconds", "megabytes")]
        quality = ", ".join(f"{key} {result.text(key, pair)}" for key in judged)
        costs = (result.text(key, pair) for key in ("seconds", "megabytes"))
        rows.append([result.race, "".join(leads[:1]), *costs, quality, ", ".join(leads[1:])])
    return _markdown(["Race", "Lead", "Seconds", "Extra MB", "Quality", "Other peers"], rows)


def numpy_table(results: list[Result]) -> str:
    rows = [
        [result.race, result.lead_text("numpy"), result.text("seconds", ["numpy"])]
        for result in results
        if "numpy" in result.figures
    ]
    return _markdown(["Race", "Lead over NumPy", "NumPy's seconds"], rows) if rows else ""


def _markdown(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
