"""Replacing the report inside a results folder, without moving a file of the results."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gazesim.errors import InputError
from gazesim.folders import RECEIPT, output_file

_REPORT = ("index.html", "figures", "tables")


@contextmanager
def replacing_report(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files take the place of the report in `folder` once the block succeeds.

    The receipt follows, so that `gazesim run` can still replace the folder. The user's own files stay.
    """
    _check_ours(folder, ["index.html"])
    with tempfile.TemporaryDirectory(prefix=".gazesim-partial-", dir=folder.resolve().parent) as scratch:
        yield Path(scratch)
        new = {path.relative_to(scratch).as_posix() for path in Path(scratch).rglob("*") if path.is_file()}
        ours = _check_ours(folder, new)
        on_disk = (path for name in _REPORT for path in (folder / name, *(folder / name).glob("*")))
        stale = {path.relative_to(folder).as_posix() for path in on_disk} & ours - new
        # Whenever this is cut short, the receipt covers every file of ours that is there.
        _sign(folder, ours | new)
        for name in new:
            (folder / name).parent.mkdir(exist_ok=True)
            Path(scratch, name).replace(folder / name)
        for name in stale:
            (folder / name).unlink()
        _sign(folder, (ours | new) - stale)


def _check_ours(folder: Path, names: Iterable[str]) -> set[str]:
    """The files on the receipt, after making sure that none of `names` is someone else's."""
    try:
        ours = set(json.loads((folder / RECEIPT).read_bytes())["files"])
    except (OSError, ValueError):
        ours = set()
    if foreign := sorted(name for name in names if name not in ours and (folder / name).exists()):
        raise InputError(
            f"{folder} holds {foreign[0]}, which gazesim has no record of writing. "
            "Move it away, or give --out a new folder."
        )
    return ours


def _sign(folder: Path, files: set[str]) -> None:
    with output_file(folder / RECEIPT) as receipt:
        receipt.write_text(json.dumps({"kind": "results", "files": sorted(files)}), encoding="utf-8")
