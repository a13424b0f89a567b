"""Names and arrows for the plots of a fitted PCA."""

from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from sklearn.utils.validation import check_is_fitted

from .._estimators.famd import FAMD
from .._estimators.pca.readouts import component_names
from .._kernels import Floats
from ._style import GREY, INK


def plain_pca(model: Any) -> Any:
    """Return a FAMD's PCA of its coded columns, or else the model itself."""
    return model._pca if isinstance(model, FAMD) else model


def check_component(pca: Any, component: Any) -> int:
    """Return the index of one of the PCA's components, or raise."""
    check_is_fitted(pca)
    if not isinstance(component, Integral) or not 0 <= int(component) < pca.n_components_:
        raise ValueError(
            f"there is no component {component!r}: the PCA has {pca.n_components_}, counted from 0"
        )
    return int(component)


def check_plane(pca: Any, components: Any) -> list[int]:
    """Return the indices of two different components, or raise."""
    if np.shape(components) != (2,) or components[0] == components[1]:
        raise ValueError(f"components must be two different indices; got {components!r}")
    return [check_component(pca, component) for component in components]


def component_title(pca: Any, component: int) -> str:
    """Return a component's name and its share of the variance."""
    name = component_names(plain_pca(pca)._fit)[component]
    return f"{name} ({pca.explained_variance_ratio_[component]:.1%})"


def draw_plane(ax: Axes, pca: Any, plane: list[int]) -> None:
    """Title the two axes, and cross them at the origin."""
    ax.set(xlabel=component_title(pca, plane[0]), ylabel=component_title(pca, plane[1]))
    ax.axhline(0, color=GREY, linewidth=0.6, zorder=0.5)
    ax.axvline(0, color=GREY, linewidth=0.6, zorder=0.5)


def draw_arrows(ax: Axes, origin: Any, tips: Floats, colour: str = INK) -> None:
    """Draw arrows from one origin, with room around them for names."""
    style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 11, "color": colour}
    for tip in tips:
        ax.add_artist(FancyArrowPatch(origin, tuple(tip), shrinkA=0, shrinkB=0, zorder=3, **style))
    ax.update_datalim(origin + 1.25 * (tips - origin))
    ax.autoscale_view()
