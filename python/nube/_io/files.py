"""Fitted models in versioned files of arrays and JSON."""

import io
import os
import warnings
import zipfile
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from sklearn.base import BaseEstimator

from .._base.public import public
from .archive import OtherVersionError, read_archive, write_archive
from .atomic import replacing
from .codec import Decoder, Encoder
from .streams import Readable, Writable, is_path, read_rest, write_all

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


class _ExploreModel(Protocol):
    """The model of an exploration, whose class belongs to a higher layer."""

    columns: list[str]

    def without_map(self) -> "_ExploreModel": ...


@public("nube")
def save(model: BaseEstimator | _ExploreModel, path: str | os.PathLike[str] | Writable) -> None:
    """Write a fitted model to a file that `load` reads without running code.

    An existing file is replaced only once the new one is complete, and nothing is written if the
    model is refused. A saved `TSNE` holds the rows it was fitted on, because `transform` and
    `resume` need them.

    Parameters
    ----------
    model : estimator
        A fitted nube estimator or selector; scikit-learn's `StandardScaler`, `MinMaxScaler`,
        `Normalizer` or `SimpleImputer`; a `Pipeline` of these; or the `model` of an exploration.
    path : str, path or binary file object
        By convention a path ends in ".nube". A file object need not seek, and is left open.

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
    if is_path(path):
        with replacing(Path(path)) as (draft,):
            write_archive(draft, tree, encoder.buffers)
    else:
        # A zip's writer goes back to fill in each header, which a stream cannot do.
        content = io.BytesIO()
        write_archive(content, tree, encoder.buffers)
        write_all(path, content.getbuffer())


@public("nube")
def load(path: str | os.PathLike[str] | Readable) -> Any:
    """Read a model that `save` or `nube explore` wrote.

    Parameters
    ----------
    path : str, path or binary file object
        A file object is read from its position to its end. It need not seek, and is left open.

    Returns
    -------
    model : estimator
        Of the class that was saved, which an annotation or `isinstance` tells a type checker.

    Raises
    ------
    ValueError
        If the file is damaged, is not a model, or needs a newer nube or another scikit-learn.
    """
    if is_path(path):
        with Path(path).open("rb") as file:
            return _read(file, str(path))
    return _read(read_rest(path), "the file object")


def _read(file: BinaryIO, name: str) -> BaseEstimator | _ExploreModel:
    try:
        tree, buffers = read_archive(file)
        return Decoder(buffers).decode_model(tree)
    except OtherVersionError as error:
        raise ValueError(f"{name} needs {error}") from None
    except _SIGNS_OF_DAMAGE as error:
        raise ValueError(f"{name} is damaged, cut short or not a nube model ({error})") from error
