"""The package as users get it: built, installed outside the checkout, and run from there."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A git repository of the files that a build may use."""
    copy = tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / "src", copy / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (("init",), ("add", "."), (*identity, "commit", "--message", "Test")):
        run("git", *step, cwd=copy)
    return copy


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_scores_with_the_shipped_model(project, tmp_path, origin):
    pip = (sys.executable, "-m", "pip", "--quiet")
    offline = ("--no-deps", "--no-build-isolation", "--no-index")
    if origin == "wheel":
        run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, project)
        [package] = tmp_path.glob("*.whl")
    else:
        package = f"git+{project.as_uri()}"
    site = tmp_path / "site"
    run(*pip, "install", *offline, "--no-compile", "--target", site, package)
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}

    location = run(sys.executable, "-c", "import chainsieve as c; print(c.__file__)", **outside)
    assert location.startswith(str(site))
    assert (site / "chainsieve" / "py.typed").exists()
    score = (site / "bin" / "chainsieve", "score", ROOT / "examples" / "synthetic-phishing.csv")
    assert json.loads(run(*score, "--format", "json", **outside))[0]["verdict"] == "high"
    run(*score, "--output", "report.html", **outside)
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")
