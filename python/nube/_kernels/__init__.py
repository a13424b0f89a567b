"""The Rust kernels, and the records that they take and return. Nothing else imports the extension.

Each kernel releases the GIL, stops on Ctrl-C, and finds NaN and infinity itself. A `Matrix` comes
from `_data.matrix`; every other array must have the type that `_nube.pyi` states.
"""

from .._nube import *  # noqa: F403
from .._nube import __version__ as __version__
from .arrays import *  # noqa: F403
from .records import *  # noqa: F403
