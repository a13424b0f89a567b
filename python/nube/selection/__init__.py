"""Column selectors for scikit-learn pipelines. Each says in `dropped_` why a column went."""

from .._base.public import publish as _publish
from ._filters import CorrelationFilter, MissingFilter, VarianceFilter
from ._sequential import SequentialSelector

__all__ = ["CorrelationFilter", "MissingFilter", "SequentialSelector", "VarianceFilter"]
_publish(globals())
