"""Zip files, unpacked only when every member stays inside and the whole is within the limit."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import TemporaryDirectory

from gazesim.errors import InputError

MAX_UNPACKED_GB = 32
MAX_MEMBERS = 1_000_000
# Sensor tables shrink 3 to 20 times. Only filler shrinks 200 times.
MAX_RATIO = 200
_ALWAYS_SMALL = 1 << 26


def check_zip(path: Path, name: str) -> list[str]:
    """Refuse a zip that is damaged or unsafe to unpack. Returns the names of its members."""
    with _opened(path, name) as archive:
        members = archive.infolist()
    for member in members:
        place = PureWindowsPath(member.filename)
        if place.anchor or ".." in place.parts:
            raise InputError(
                f"{name} has a member that points outside the zip: {member.filename!r}. Export it again."
            )
    size = sum(member.file_size for member in members)
    limit = min(MAX_UNPACKED_GB * 10**9, max(_ALWAYS_SMALL, MAX_RATIO * path.stat().st_size))
    if size > limit or len(members) > MAX_MEMBERS:
        raise InputError(
            f"{name} unpacks to {size / 1e9:.2f} GB in {len(members)} files, past the limit of "
            f"{MAX_UNPACKED_GB} GB, {MAX_RATIO} times its own size or {MAX_MEMBERS:,} files. "
            "If you trust it, unpack it yourself and import the folder."
        )
    return [member.filename for member in members]


@contextmanager
def unpacked(path: Path, name: str, wanted: Callable[[PurePosixPath], bool]) -> Iterator[Path]:
    """A temporary folder with the wanted members."""
    members = [member for member in check_zip(path, name) if wanted(PurePosixPath(member))]
    with TemporaryDirectory(prefix="gazesim-") as folder:
        with _opened(path, name) as archive:
            archive.extractall(folder, members)
        yield Path(folder)


@contextmanager
def _opened(path: Path, name: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    # RuntimeError is how zipfile reports a password or an unknown compression.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is damaged or cut short ({error}). Export or copy it again.") from None
