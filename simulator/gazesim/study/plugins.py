"""A user's own class, named "file.py:Class", and the files that it depends on."""

import ast
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from gazesim.errors import InputError, suggest
from gazesim.study.content import Files, digest, file_digest

_PREFIX = "gazesim_plugin_"
_LOGS = ("", ".txt", ".log", ".csv", ".tsv", ".jsonl")
_NOT_THE_USERS = sys.stdlib_module_names | {"gazesim"}


@dataclass(frozen=True)
class Plugin:
    """`files` holds `file`, the modules beside it that it imports, and the files beside it that they name.

    `elsewhere` fingerprints what else they import or name, which a cluster's workers need to have already.
    """

    file: str
    files: Files
    elsewhere: str
    writes: bool

    @classmethod
    def find(cls, path: Path) -> "Plugin":
        if not path.is_file():
            raise InputError(f"{path} does not exist. Check the path, which is relative to the scenario.")
        folder = path.parent
        own, foreign = {path}, set()
        unread = [path]
        while unread:
            for found in set(_dependencies(unread.pop(), folder)) - own:
                if found.is_relative_to(folder) and "site-packages" not in found.relative_to(folder).parts:
                    own.add(found)
                    unread += [found] if found.suffix == ".py" else []
                else:
                    foreign.add(found)
        files = Files.of(folder, (file.relative_to(folder).as_posix() for file in own), watch=".py")
        stamps = sorted((str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in foreign)
        return cls(path.name, files, digest(stamps), any(map(_writes, _parse(path))))

    def named_in(self, settings: Iterable[object]) -> list[str]:
        """The digests of the files that these values of its settings name."""
        texts = [value for value in settings if isinstance(value, str)]
        return sorted(map(file_digest, _named_files(texts, self.files.folder, self.writes)))

    def load(self, name: str, folder: Path | None = None) -> object:
        """The class `name`. `folder` holds a copy of the files, on a machine that lacks the originals."""
        module = _execute((folder or self.files.folder) / self.file, self.files.names, self.files.digest)
        if not hasattr(module, name):
            classes = [key for key, value in vars(module).items() if isinstance(value, type)]
            raise InputError(f"{self.file} defines no '{name}'. {suggest(name, classes)}")
        return getattr(module, name)


def loading_a_plugin() -> bool:
    return any(frame.f_code is _execute.__wrapped__.__code__ for frame, _ in traceback.walk_stack(None))


def describe_error(error: BaseException) -> str:
    """An exception as one line, with the last place in the user's code, or failing that in ours."""
    if isinstance(error, InputError):
        return str(error)
    frames = list(traceback.walk_tb(error.__traceback__))
    # SimPy raises a copy of what a process raised. The original knows where.
    while type(error.__cause__) is type(error) and error.__cause__ is not None:
        error = error.__cause__
        frames += traceback.walk_tb(error.__traceback__)
    own = [(frame, line) for frame, line in frames if frame.f_globals.get("__name__", "").startswith(_PREFIX)]
    frame, line = (own or frames)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.f_code.co_filename).name}, line {line})"


@lru_cache(maxsize=32)
def _execute(path: Path, names: tuple[str, ...], content: str) -> ModuleType:
    """Run the file as Python runs a script, with its neighbours importable, but never from stale bytecode."""
    neighbours = {Path(name).parts[0].removesuffix(".py") for name in names if name.endswith(".py")}
    for loaded in [name for name in sys.modules if name.partition(".")[0] in neighbours - _NOT_THE_USERS]:
        del sys.modules[loaded]
    invalidate_caches()
    module = sys.modules[_PREFIX + content] = ModuleType(_PREFIX + content)
    module.__file__ = str(path)
    folder, bytecode = str(path.parent), sys.dont_write_bytecode
    sys.path.insert(0, folder)
    sys.dont_write_bytecode = True
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} does not load: {describe_error(error)}") from None
    finally:
        sys.dont_write_bytecode = bytecode
        # It stays at the end for imports inside methods, where it cannot hide an installed package.
        sys.path.remove(folder)
        sys.path += [] if folder in sys.path else [folder]
    return module


def _parse(path: Path) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(path.read_bytes(), path)))
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {error}.") from None


def _dependencies(path: Path, folder: Path) -> Iterator[Path]:
    """The files that a module imports, and those that its text names."""
    nodes = _parse(path)
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(alias.name.partition(".")[0], folder)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield from _module_files(node.module.partition(".")[0], folder)
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    yield from _named_files(texts, path.parent, any(map(_writes, nodes)))


def _named_files(texts: Iterable[str], folder: Path, writes: bool) -> Iterator[Path]:
    """Code that writes files is taken to keep a log in any text file that it names, and a log is no input."""
    for text in texts:
        for candidate in {os.path.normpath(base / text) for base in (folder, Path.cwd())}:
            # Unlike Path.is_file, this takes any text, a long docstring included.
            if os.path.isfile(candidate) and not (writes and Path(text).suffix in _LOGS):  # noqa: PTH113
                yield Path(candidate)


def _writes(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute):
        return node.attr.startswith("write") or node.attr in ("touch", "savetxt", "to_csv", "basicConfig")
    return isinstance(node, ast.keyword) and node.arg == "file"


def _module_files(name: str, folder: Path) -> list[Path]:
    if name in _NOT_THE_USERS:
        return []
    if (folder / f"{name}.py").is_file():
        return [folder / f"{name}.py"]
    if beside := list((folder / name).rglob("*.py")):
        return beside
    spec = find_spec(name)
    if spec is None or not spec.has_location or spec.origin is None:
        return []
    origin = Path(spec.origin)
    # An installed package changes only as a whole. One under development can change in any file.
    whole = "site-packages" in origin.parts or not spec.submodule_search_locations
    return [origin] if whole else list(origin.parent.rglob("*.py"))
