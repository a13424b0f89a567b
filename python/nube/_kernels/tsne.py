"""t-SNE."""

from dataclasses import dataclass

from .. import _nube
from .arrays import Singles
from .neighbors import Graph, Neighbours
from .runtime import RunSettings

check_tsne_options = _nube.check_tsne_options
tsne_default_steps = _nube.tsne_default_steps


@dataclass(frozen=True)
class TsneOptions:
    dof: float
    angle: float
    early_exaggeration: float
    exaggeration: float
    learning_rate: float | None
    patience: int
    min_grad_norm: float


@dataclass(frozen=True, eq=False)
class TsneState:
    """All that the next step of gradient descent depends on."""

    positions: Singles
    velocities: Singles
    gains: Singles
    steps: int
    least_divergence: float
    best_step: int  # At which the least divergence was seen.


@dataclass(frozen=True, eq=False)
class Advance:
    state: TsneState
    converged: bool


@dataclass(frozen=True, eq=False)
class Repulsion:
    forces: Singles  # Not yet divided by the normaliser.
    normaliser: float


class Optimiser:
    """Gradient descent on a graph's affinities. It keeps no reference to the graph."""

    def __init__(
        self, graph: Graph, perplexities: list[float], options: TsneOptions, run: RunSettings
    ) -> None:
        self._kernel = _nube.Optimiser(graph, perplexities, options, run)

    def advance(self, state: TsneState, until: int, run: RunSettings) -> Advance:
        """Go on to step `until`, or stop earlier if the map has converged."""
        reached = self._kernel.advance(state, until, run)
        return Advance(TsneState(**reached["state"]), reached["converged"])

    def final_rate(self) -> float:
        """Return the learning rate after the early steps."""
        return self._kernel.final_rate()

    def divergence(self, positions: Singles, run: RunSettings) -> float:
        return self._kernel.divergence(positions, run)


def tsne_place(
    neighbours: Neighbours, fitted: Singles, options: TsneOptions, run: RunSettings
) -> Singles:
    """Return the positions of new rows, given their neighbours among the fitted ones."""
    return _nube.tsne_place(neighbours, fitted, options, run)


def tsne_repulsion(positions: Singles, dof: float, angle: float, run: RunSettings) -> Repulsion:
    return Repulsion(**_nube.tsne_repulsion(positions, dof, angle, run))
