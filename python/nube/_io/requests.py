"""What a model asks scikit-learn to route to it, as with `set_fit_request`, in plain data."""

import re
from typing import Any, TypeAlias

from sklearn import config_context

Requests: TypeAlias = dict[str, dict[str, bool | str]]
"""For each method, the arguments that are asked for, declined or asked for by another name."""

ATTRIBUTE = "_metadata_request"


def requests_of(model: Any) -> Requests:
    """Return the metadata requests that have been set, in a fixed order."""
    requests: Requests = {}
    if not hasattr(model, ATTRIBUTE):
        return requests
    for method in re.findall(r"\bset_(\w+)_request\b", " ".join(dir(model))):
        for name, alias in sorted(getattr(getattr(model, ATTRIBUTE), method).requests.items()):
            if alias is not None:
                requests.setdefault(method, {})[name] = alias
    return requests


def set_requests(model: Any, requests: Requests) -> None:
    # A model may be loaded before routing is turned on.
    with config_context(enable_metadata_routing=True):
        for method, aliases in requests.items():
            getattr(model, f"set_{method}_request")(**aliases)
