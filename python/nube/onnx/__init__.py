"""Fitted models as ONNX graphs, for serving without Python."""

from .._base.extras import needs_extra as _needs_extra
from .._base.public import publish as _publish

with _needs_extra("onnx"):
    from ._export import to_onnx

__all__ = ["to_onnx"]
_publish(globals())
