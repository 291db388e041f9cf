import re

import pytest

import chainsieve
from chainsieve.cli.main import COMMANDS


@pytest.mark.parametrize("command", [*COMMANDS, "lists add"])
def test_help_shows_no_python_types(cli, command):
    run = cli(*command.split(), "--help")
    assert (run.code, "Options:" in run.out) == (0, True)
    assert re.findall(r"<(?:bool|list|str|int|float|path|file)\b.*", run.out) == []


def test_every_command_stands_in_a_group(cli):
    listed = cli("--help").out.partition("Investigate:")[2]
    assert re.findall(r"^  ([a-z-]+) ", listed, re.MULTILINE) == list(COMMANDS)


def test_the_package_shows_its_functions():
    assert {"score", "trace", "walk_forward"} <= set(dir(chainsieve))
