"""The examples in the pages on learning run as they are printed, on the files in examples/."""

import re
import shlex

import pytest

from tests.conftest import ROOT

PAGES = ["training", "over-time", "bitcoin", "estimators", "model-files"]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_of_a_page_run(page, cli, tmp_path, monkeypatch):
    if page == "bitcoin":
        pytest.importorskip("torch")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / f"{page}.md").read_text()
    blocks = re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL)
    assert "examples/" in blocks[0][1]
    for language, code in blocks:
        if language == "python":
            exec(code, {})
        elif "examples/" in code:
            for line in code.replace("\\\n", "").splitlines():
                run = cli(*shlex.split(line, comments=True)[1:])
                assert run.code == 0, run.err
