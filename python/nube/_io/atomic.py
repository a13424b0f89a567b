"""Writes files atomically: to a temporary draft, which is renamed once it is complete."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_DRAFT = ".nube-{}.part"
_DIGITS = 16


@contextmanager
def replacing(*paths: Path) -> Iterator[list[Path]]:
    """Yield a draft for each path, and move them all into place if the block succeeds."""
    targets = [path.resolve() for path in paths]
    for path, target in zip(paths, targets, strict=True):
        if not target.parent.is_dir():
            raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")
        if target.exists() and not target.is_file():
            raise FileExistsError(f"cannot write {path}: it exists and is not a file")
    for folder in {target.parent for target in targets}:
        _remove_abandoned_drafts(folder)
    drafts = [t.with_name(_DRAFT.format(secrets.token_hex(_DIGITS // 2))) for t in targets]
    try:
        with ExitStack() as claims:
            for draft in drafts:
                _claim(draft, claims)
            yield drafts
            for target in filter(Path.exists, targets):
                _check_free(target)
            for draft, target in zip(drafts, targets, strict=True):
                with draft.open("r+b") as file:
                    os.fsync(file.fileno())
                if target.exists():
                    shutil.copymode(target, draft)
            if sys.platform == "win32":
                claims.close()  # Windows cannot rename an open file.
            for draft, target in zip(drafts, targets, strict=True):
                draft.replace(target)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def _claim(draft: Path, claims: ExitStack) -> None:
    """Create a draft and lock it. The system releases the lock however the process ends."""
    while not draft.exists():  # Another run may remove it in the instant before it is locked.
        file = claims.enter_context(draft.open("xb"))
        if sys.platform != "win32":
            with suppress(OSError):  # Where locks do not work, no draft is removed either.
                fcntl.flock(file, fcntl.LOCK_EX)


def _remove_abandoned_drafts(folder: Path) -> None:
    """Remove the drafts of killed processes. A live one's is locked, or on Windows open."""
    for draft in folder.glob(_DRAFT.format("[0-9a-f]" * _DIGITS)):
        with suppress(OSError), ExitStack() as claims:
            if sys.platform != "win32":
                fcntl.flock(claims.enter_context(draft.open("rb")), fcntl.LOCK_SH | fcntl.LOCK_NB)
            draft.unlink()


def _check_free(target: Path) -> None:
    """Raise if the file is open on Windows, where renaming it to its own name then fails."""
    try:
        target.replace(target)
    except PermissionError as error:
        raise PermissionError(
            f"cannot replace {target}: close it in any program that has it open"
        ) from error
