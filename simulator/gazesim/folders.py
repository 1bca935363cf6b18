"""Where gazesim writes, and how: whole or not at all, and never over someone else's files."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from gazesim.digests import file_sha256
from gazesim.errors import InputError

RECEIPT = ".gazesim"
_DESKTOP_LITTER = {".DS_Store", "Thumbs.db"}


def cache_folder(purpose: str) -> Path:
    """The cache's folder for one purpose. `GAZESIM_CACHE_DIR` moves the whole cache."""
    folder = Path(os.environ.get("GAZESIM_CACHE_DIR") or user_cache_path("gazesim")) / purpose
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def check_replaceable(folder: Path, kind: str) -> None:
    """Refuse unless `folder` is missing, empty, or holds only output of this `kind` that we wrote."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a new or empty folder to write to.")
    if all(entry.name in _DESKTOP_LITTER for entry in folder.iterdir()):
        return
    held, ours = _read_receipt(folder)
    if held is None:
        raise InputError(
            f"{folder} holds files that gazesim did not write. Name a new or empty folder to write to."
        )
    if held != kind:
        raise InputError(f"{folder} holds {held} output, not {kind}. Name another folder.")
    if foreign := sorted(set(_files(folder)) - ours):
        raise InputError(
            f"{folder} holds {foreign[0]}, which gazesim did not write like this. Move it, or name another folder."
        )


@contextmanager
def output_folder(folder: Path, kind: str) -> Iterator[Path]:
    """Yield an empty folder to fill, which takes the place of `folder` once the block succeeds.

    `kind` says what it holds ("recording", "results", "model"): only output of the same kind is replaced.
    """
    check_replaceable(folder, kind)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".gazesim-partial-", dir=folder.parent) as scratch:
        new = Path(scratch, "new")
        new.mkdir()
        yield new
        _write_receipt(new, kind, _files(new))
        # The job may have run for hours, so look again before anything is removed.
        check_replaceable(folder, kind)
        _put_in_place(new, folder, Path(scratch, "old"))


def _put_in_place(new: Path, folder: Path, old: Path) -> None:
    if folder == Path.cwd():
        # The user's shell stands in this folder, so it must stay.
        old.mkdir()
        for source, goal in ((folder, old), (new, folder)):
            for entry in list(source.iterdir()):
                entry.rename(goal / entry.name)
    else:
        if folder.exists():
            folder.rename(old)
        new.rename(folder)


@contextmanager
def output_part(folder: Path, kind: str, entries: Sequence[str]) -> Iterator[Path]:
    """Yield an empty folder, whose files take the place of ours among these entries of `folder`.

    The rest of the output stays where it is, and so do the user's own files.
    """
    _check_ours(folder, [entry for entry in entries if (folder / entry).is_file()])
    with tempfile.TemporaryDirectory(prefix=".gazesim-partial-", dir=folder.resolve().parent) as scratch:
        yield Path(scratch)
        new = set(_files(Path(scratch)))
        ours = _check_ours(folder, new)
        stale = {name for name in _files(folder) if name.split("/")[0] in entries} & (ours - new)
        # Whenever this is cut short, the receipt covers every file of ours that is there.
        _write_receipt(folder, kind, ours | new)
        for name in new:
            (folder / name).parent.mkdir(exist_ok=True)
            Path(scratch, name).replace(folder / name)
        for name in stale:
            (folder / name).unlink()
        _write_receipt(folder, kind, (ours | new) - stale)


def _check_ours(folder: Path, names: Iterable[str]) -> set[str]:
    """The files on the receipt, after making sure that none of `names` is someone else's."""
    _, ours = _read_receipt(folder)
    if foreign := sorted(name for name in names if name not in ours and (folder / name).exists()):
        raise InputError(
            f"{folder} holds {foreign[0]}, which gazesim has no record of writing. "
            "Move it away, or give --out a new folder."
        )
    return ours


@contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` once the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".gazesim-partial-", dir=path.parent) as scratch:
        yield Path(scratch, path.name)
        Path(scratch, path.name).replace(path)


def _read_receipt(folder: Path) -> tuple[str | None, set[str]]:
    """The kind of output in `folder` and the files that we wrote: None and none without a readable receipt."""
    try:
        receipt = json.loads((folder / RECEIPT).read_bytes())
        edited = {
            name
            for name, digest in _scenario_digests(folder).items()
            if receipt["digests"].get(name) != digest
        }
        return receipt["kind"], set(receipt["files"]) - edited
    except (OSError, ValueError, KeyError, TypeError):
        return None, set()


def _write_receipt(folder: Path, kind: str, files: Iterable[str]) -> None:
    with output_file(folder / RECEIPT) as receipt:
        listed = {"kind": kind, "files": sorted(files), "digests": _scenario_digests(folder)}
        receipt.write_text(json.dumps(listed), encoding="utf-8")


def _scenario_digests(folder: Path) -> dict[str, str]:
    """A scenario that we wrote is there to be edited, and is the user's from then on."""
    return {path.name: file_sha256(path) for path in folder.glob("*.toml")}


def _files(folder: Path) -> list[str]:
    return sorted(
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if not path.is_dir() and path.name not in {RECEIPT, *_DESKTOP_LITTER}
    )
