import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chainsieve.nesting import TooDeep, check_depth

TEXT = st.text('[]{}"\\ aé', max_size=6)
VALUES = st.recursive(
    TEXT, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3)
)


def depth(value):
    if isinstance(value, str):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@given(VALUES)
def test_the_limit_is_exact_whatever_the_strings_hold(value):
    text = json.dumps([value], ensure_ascii=False)
    check_depth(text, depth([value]))
    with pytest.raises(TooDeep):
        check_depth(text.encode(), depth([value]) - 1)


@pytest.mark.parametrize("command", ["score", "contract", "screen", "audit", "lists"])
def test_no_reader_leans_on_the_recursion_limit(command, cli, tmp_path, request):
    limit = sys.getrecursionlimit()
    request.addfinalizer(lambda: sys.setrecursionlimit(limit))
    sys.setrecursionlimit(10**6)
    file = tmp_path / "deep.json"
    file.write_text('{"a":' * 300_000)
    words = ["lists", "add", "deep", file, "--kind", "block"] if command == "lists" else []
    run = cli(*(words or [command, file]))
    assert (run.code, "nested over 500 deep" in run.err) == (2, True), run.err
