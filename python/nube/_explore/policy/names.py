"""Gives the user's names to the clusters that they were meant for.

Clusters are numbered by size, so a change of the plan or of the rows can swap their numbers. The
plan therefore records a few averages of each cluster, by which its name finds it again.
"""

from collections import Counter

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..._base.wording import listing
from ..fit.profiles import Profile
from ..plan import Plan
from ..privacy import FEWEST_TOGETHER
from ..read.table import Caution

_TELLING = 6


def centres_of(profile: Profile) -> dict[int, dict[str, float]]:
    """Return the averages that tell the clusters apart, for those large enough to show them."""
    if not profile.titles:
        return {}
    effects = np.where(profile.figures["supplementary"], 0, profile.figures["rank_effect"])
    strongest = np.argsort(-(effects**2 @ profile.sizes), kind="stable")[:_TELLING]
    lines = sorted({*strongest[effects[strongest].any(axis=1)], *abs(effects).argmax(axis=0)})
    values, spreads = profile.figures["value"], profile.figures["deviation"][:, 0]
    return {
        j + 1: {
            profile.titles[line]: round(float(value), 2 - int(np.floor(np.log10(spreads[line]))))
            for line in lines
            if np.isfinite(value := values[line, j]) and spreads[line] > 0
        }
        for j in np.flatnonzero(profile.sizes >= FEWEST_TOGETHER).tolist()
    }


def given_names(plan: Plan, profile: Profile, cautions: list[Caution]) -> dict[int, str]:
    """Return the plan's names by the numbers that their clusters now have."""
    for name, times in Counter(plan.names.values()).items():
        if times > 1:
            raise ValueError(f"the plan's clusters.names has {name!r} twice")
    most = max([profile.k, *plan.centres])
    if strays := [number for number in plan.names if number > most and "k" not in plan.asked]:
        raise ValueError(f"the plan's clusters.names.{strays[0]} is not one of the {most} clusters")
    moves = _moves(plan.centres, profile) if plan.names and plan.centres else {}
    # A cluster with no averages on record keeps its number.
    free = {*range(1, profile.k + 1)} - {*moves.values()}
    moves |= {number: number for number in free - plan.centres.keys()}
    if lost := [repr(name) for number, name in plan.names.items() if number not in moves]:
        text = f"No cluster is now like the one called {listing(lost)}, so nube has named it anew."
        cautions.append(Caution(text))
    return {moves[number]: name for number, name in plan.names.items() if number in moves}


def _moves(centres: dict[int, dict[str, float]], profile: Profile) -> dict[int, int]:
    """Pair each old cluster with a new one that lies under halfway to any other old one."""
    spreads = profile.figures["deviation"][:, 0]
    lines = [
        line
        for line, title in enumerate(profile.titles)
        if spreads[line] > 0 and any(title in centre for centre in centres.values())
    ]
    if not lines:
        return {}
    old = np.array(
        [[x.get(profile.titles[line], np.nan) for line in lines] for x in centres.values()]
    )
    old, new = old / spreads[lines], profile.figures["value"][lines].T / spreads[lines]
    apart, between = (np.nansum((old[:, None] - x) ** 2, axis=2) ** 0.5 for x in (new, old))
    np.fill_diagonal(between, np.inf)
    pairs = zip(*linear_sum_assignment(apart), strict=True)
    return {[*centres][i]: int(j) + 1 for i, j in pairs if apart[i, j] <= between[i].min() / 2}


def shareable_names(profile: Profile, given: dict[int, str]) -> dict[int, str]:
    """Return the names for a plan or a model. nube's name for a very few rows could reveal them."""
    return {
        number: name if number in given or size >= FEWEST_TOGETHER else f"Cluster {number}"
        for (number, name), size in zip(profile.names.items(), profile.sizes, strict=True)
    }
