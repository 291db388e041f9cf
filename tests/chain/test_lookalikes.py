import csv

import pytest

from chainsieve.chain.lookalikes import look_alike
from tests.chain.support import address, look_alike_of

BOB = address("bob")


@pytest.mark.parametrize(
    ("first", "last", "is_alike"), [(3, 4, True), (0, 7, True), (2, 4, False), (9, 3, False)]
)
def test_seven_digits_must_match_and_four_of_them_last(first, last, is_alike):
    assert look_alike(BOB, look_alike_of(BOB, first, last)) is is_alike


@pytest.mark.parametrize(
    ("name", "copy", "original", "alike"),
    [
        ("poisoning_payments", "topics_to_addr", "intended_addr", 869),
        ("poison_hunter_phishing_transfers_sample", "attacker", "similar_norm", 148),
    ],
)
def test_real_look_alikes(data, name, copy, original, alike):
    with (data / "lists" / f"{name}.csv").open() as file:
        pairs = [(row[copy].lower(), row[original].lower()) for row in csv.DictReader(file)]
    assert sum(look_alike(*pair) for pair in pairs) == alike
