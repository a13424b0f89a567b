"""Replaces files only once their successors are complete."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(*paths: Path) -> Iterator[list[Path]]:
    """Yield a draft for each path, and move them all into place if the block succeeds."""
    targets = [path.resolve() for path in paths]
    for path, target in zip(paths, targets, strict=True):
        if not target.parent.is_dir():
            raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")
        if target.exists() and not target.is_file():
            raise FileExistsError(f"cannot write {path}: it exists and is not a file")
    drafts = [target.with_name(f".nube-{secrets.token_hex(8)}.part") for target in targets]
    try:
        yield drafts
        for target in filter(Path.exists, targets):
            _check_free(target)
        for draft, target in zip(drafts, targets, strict=True):
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def _check_free(target: Path) -> None:
    """Windows moves no file that is open, even onto itself, so this finds out before any moves."""
    try:
        target.replace(target)
    except PermissionError as error:
        raise PermissionError(
            f"cannot replace {target}: close it in any program that has it open"
        ) from error
