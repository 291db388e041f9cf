import polars as pl
import pytest
from polars.testing import assert_frame_equal

import chainsieve


def test_every_kind_of_exposure_is_in_the_synthetic_chain(exposed):
    reasons = exposed["reasons"].str.join().item()
    for words in ("through two", "went on", "emptied itself", "victim", "the mixer", "borderline"):
        assert words in reasons


def test_buckets_give_the_exposure_of_one_table(exports, install_lists, exposed, little_memory):
    install_lists()
    assert_frame_equal(chainsieve.score(exports), exposed, check_exact=True)


@pytest.mark.parametrize("in_memory", [True, False])
def test_chosen_accounts_have_the_exposure_that_they_have_among_all(
    in_memory, exports, install_lists, exposed, request
):
    install_lists()
    if not in_memory:
        request.getfixturevalue("little_memory")
    some = exposed.gather_every(3)
    assert_frame_equal(chainsieve.score(exports, addresses=some["address"]), some, check_exact=True)


def test_a_report_out_of_core_has_the_indirect_evidence(
    cli, exports, install_lists, exposed, little_memory, tmp_path
):
    install_lists()
    far = exposed.filter(pl.col("reasons").str.contains("through two"))["address"][0]
    assert cli("score", exports, "--address", far, "-o", tmp_path / "page.html").code == 0
    assert "through two intermediaries" in (tmp_path / "page.html").read_text()
