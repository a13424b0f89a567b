"""The container: an uncompressed zip of `model.json` and a member of raw bytes for each array."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

from .._kernels import __version__

FORMAT_VERSION = 1
_MANIFEST = "model.json"


class OtherVersionError(Exception):
    """The file is whole, but needs the version of nube or scikit-learn that the message names."""


def write_archive(file: Path | BinaryIO, tree: Any, buffers: dict[str, memoryview]) -> None:
    manifest = {"format": "nube", "version": FORMAT_VERSION, "writer": __version__, "model": tree}
    with zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo has a fixed date, so that equal models give equal files.
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, allow_nan=False))
        for name, buffer in buffers.items():
            archive.writestr(zipfile.ZipInfo(name), buffer)


def read_archive(file: BinaryIO) -> tuple[Any, dict[str, bytes]]:
    """Return the model's tree and its buffers, each checked against its CRC."""
    size = file.seek(0, os.SEEK_END)
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        # Refuse zip bombs: compressed or overlapping members could expand far past the file.
        if any(member.compress_type != zipfile.ZIP_STORED for member in members):
            raise ValueError("it has compressed members")
        claimed = sum(max(member.file_size, member.compress_size) for member in members)
        if claimed > size:
            raise ValueError("it lists more bytes than it has")

        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] != "nube" or manifest["version"] < 1:
            raise ValueError("its format is unknown")
        if manifest["version"] > FORMAT_VERSION:
            raise OtherVersionError(
                f"a newer nube: it has format version {manifest['version']}, and nube "
                f"{__version__} reads up to version {FORMAT_VERSION}"
            )
        names = set(archive.namelist()) - {_MANIFEST}
        return manifest["model"], {name: archive.read(name) for name in names}
