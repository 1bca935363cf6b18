import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def unavailable():
    """Skip a test that lacks outside data or a program. In CI nothing may be missing, so it fails."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def real_data(unavailable):
    folder = os.environ.get("GAZESIM_TEST_DATA")
    if not folder:
        unavailable("set GAZESIM_TEST_DATA to the folder of real recordings")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAZESIM_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command line in this process. Returns `returncode`, `stdout` and `stderr`."""
    from gazesim.cli import main

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["gazesim", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(arguments, stop.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture
def tilt_model(monkeypatch):
    """Put a motion model whose votes are known in SEAR-Net's place."""
    from tests.sessions import TiltModel

    monkeypatch.setattr("gazesim.engine.session.load_model", lambda name: TiltModel())
