"""From a table to clusters, a map and a report, with every decision on record.

`policy` looks at a table and fills in a `Plan`. The stages `read`, `prepare`, `fit` and `report`
carry it out, in the order that `pipeline.py` gives.
"""

from typing import TYPE_CHECKING, Any

from .._base.extras import needs_extra

if TYPE_CHECKING:
    from .exploration import explore as explore
else:
    # The command line builds its flags from `options`, and must not wait for polars to do so.
    def __getattr__(name: str) -> Any:
        if name != "explore":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with needs_extra("cli"):
            from .exploration import explore
        return explore
