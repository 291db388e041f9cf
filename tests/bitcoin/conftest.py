import shutil

import pytest

from benchmarks.synthetic_elliptic import write_elliptic


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    """A small synthetic folder in Elliptic's layout. Tests must not change it."""
    return write_elliptic(tmp_path_factory.mktemp("elliptic"), 490, labelled=0.8, decimals=5)


@pytest.fixture
def folder(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "elliptic")
