"""Fitted models in versioned files of arrays and JSON."""

import os
import warnings
import zipfile
from pathlib import Path
from typing import Any

from .._public import public
from .archive import NewerFileError, read_archive, write_archive
from .atomic import replacing
from .codec import Decoder, Encoder

__all__ = ["load", "save"]

# What the zip, JSON, NumPy and SciPy readers raise when they meet something they did not write.
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


@public("nube")
def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a file that `load` reads without running code.

    An existing file is replaced only once the new one is complete. A saved `TSNE` holds the rows
    it was fitted on, because `transform` and `resume` need them.

    Parameters
    ----------
    model : estimator
        A fitted nube estimator or selector, a scikit-learn `Pipeline` of them, or the `model` of
        an exploration.
    path : str or path
        By convention it ends in ".nube".

    Raises
    ------
    TypeError
        If the model needs something that is not data, such as a function for its metric.

    Warns
    -----
    UserWarning
        If `random_state`, `init`, `callback`, `estimator`, `scoring` or `cv` is not data. These
        steer only the fitting, so the file holds their defaults.
    """
    encoder = Encoder()
    tree = encoder.encode_model(model)
    if encoder.reset_parameters:
        warnings.warn(
            f"the file holds the default for {', '.join(encoder.reset_parameters)}, because only "
            "data can be saved. The loaded model gives the same results until it is fitted again.",
            stacklevel=2,
        )
    with replacing(Path(path)) as (draft,):
        write_archive(draft, tree, encoder.buffers)


@public("nube")
def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` or `nube explore` wrote.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    model : estimator

    Raises
    ------
    ValueError
        If the file is damaged, is not a model, or needs a newer nube.
    """
    with Path(path).open("rb") as file:
        try:
            tree, buffers = read_archive(file)
            return Decoder(buffers).decode_model(tree)
        except NewerFileError as error:
            raise ValueError(f"{path} needs a newer nube: {error}") from None
        except _SIGNS_OF_DAMAGE as error:
            raise ValueError(
                f"{path} is damaged, cut short or not a nube model ({error})"
            ) from error
