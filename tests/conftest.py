import json
import logging
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from chainsieve.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("CHAINSIEVE_DATA", ROOT.parent / "shared" / "data"))


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which are not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("the public data sets are absent: set CHAINSIEVE_DATA to their folder")
    return DATA


@pytest.fixture(scope="session", autouse=True)
def _never_the_real_home(tmp_path_factory):
    os.environ["CHAINSIEVE_HOME"] = str(tmp_path_factory.mktemp("session-home"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty CHAINSIEVE_HOME for each test."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("CHAINSIEVE_HOME", str(folder))
    return folder


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        """The output of a successful `--format json` run."""
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs `chainsieve ARGUMENTS...` in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Run(stopped.value.code or 0, *capsys.readouterr())

    yield run
    logging.getLogger("chainsieve").handlers.clear()
    logging.getLogger("chainsieve").setLevel(logging.NOTSET)


def pytest_make_parametrize_id(val, argname):
    """Archives hold the time of their making, and every test worker must collect the same ids."""
    return argname if isinstance(val, bytes) else None
