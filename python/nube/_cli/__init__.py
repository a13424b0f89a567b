"""The `nube` command: runs it, and turns what goes wrong into one line."""

import sys
import warnings
from collections.abc import Sequence

from .._base.extras import needs_extra
from .terminal import tell

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    try:
        with needs_extra("cli"):
            import typer

            from .commands import app
    except ModuleNotFoundError as error:
        return _fail(error)
    given = list(sys.argv[1:] if arguments is None else arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: tell(f"warning: {message}")
            return app(given or ["--help"], prog_name="nube", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} See nube --help.", status=2)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except MemoryError:
        return _fail("there is not enough memory for this table")
    except (ValueError, OSError, ModuleNotFoundError) as error:
        return _fail(error)


def _fail(message: object, status: int = 1) -> int:
    tell(f"error: {' '.join(str(message).splitlines())}")
    return status
