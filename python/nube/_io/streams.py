"""Binary file objects. They need not seek, and are left open."""

import io
import os
from typing import Protocol, TypeGuard

_CHUNK_BYTES = 2**23


class Readable(Protocol):
    """A binary file object that is open for reading."""

    def read(self, size: int = ..., /) -> bytes: ...


class Writable(Protocol):
    """A binary file object that is open for writing."""

    def write(self, data: bytes, /) -> int | None: ...


def is_path(place: object) -> TypeGuard[str | os.PathLike[str]]:
    # Some open files, such as fsspec's local ones, can also stand for their path.
    return isinstance(place, str | os.PathLike) and not isinstance(place, io.IOBase)


def read_rest(file: object) -> io.BytesIO:
    """Return the bytes from the file's position to its end."""
    needs = 'load needs a path, or a binary file object opened with "rb"'
    if not hasattr(file, "read"):
        raise TypeError(f"{needs}, such as io.BytesIO; got {type(file).__name__}")
    try:
        nothing = file.read(0)
    except io.UnsupportedOperation as error:
        raise TypeError(f"{needs}; this one is not open for reading") from error
    if isinstance(nothing, str):
        raise TypeError(f"{needs}; this one is in text mode")
    content = file.read()
    if not content:
        raise ValueError("the file object has nothing left to read; seek(0) goes back to its start")
    return io.BytesIO(content)


def write_all(file: object, content: memoryview) -> None:
    needs = 'save needs a path, or a binary file object opened with "wb"'
    if not hasattr(file, "write"):
        raise TypeError(f"{needs}, such as io.BytesIO; got {type(file).__name__}")
    while content:
        chunk = bytes(content[:_CHUNK_BYTES])
        try:
            written = file.write(chunk)
        except io.UnsupportedOperation as error:
            raise TypeError(f"{needs}; this one is not open for writing") from error
        except TypeError as error:
            raise TypeError(f"{needs}; this one refuses bytes, as in text mode") from error
        # A raw stream may take only a part, or nothing. Other writers need not return a count.
        if not isinstance(file, io.RawIOBase):
            written = len(chunk)
        elif not written:
            raise BlockingIOError("the file object takes no more bytes; save needs one that blocks")
        content = content[written:]
