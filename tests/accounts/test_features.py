import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chainsieve import kernels
from chainsieve.accounts.feature_names import FEATURE_NAMES, TOKEN_FEATURES
from chainsieve.accounts.features import account_features
from chainsieve.accounts.measures import digits_of
from chainsieve.sources.transfers import Kind
from tests import synthetic as s
from tests.synthetic import DAY, HOUR, pay, token

ME, A, B, C, STASH, SHIB = map(s.address, ("me", "a", "b", "c", "stash", "shib"))
BOTH = (Kind.NORMAL, Kind.TOKEN)


def features(transfers, *kinds):
    matrix = account_features(s.history(transfers, *kinds), [ME]).matrix
    return dict(zip(FEATURE_NAMES, matrix[0].tolist(), strict=True))


def same(expected):
    return pytest.approx(expected, nan_ok=True, rel=1e-5, abs=1e-6)


def test_a_small_history_worked_out_by_hand():
    found = features(
        [
            pay(A, ME, 1, 0),
            pay(B, ME, 2.5, HOUR // 2),
            pay(ME, STASH, 3.4, HOUR),
            pay(A, ME, 0.5123457, 3 * DAY),
            pay(ME, C, 0, 4 * DAY),
            pay(ME, A, 9, 5 * DAY, failed=True),
        ]
    )
    expected = {
        "payments_in": 3,
        "senders": 2,
        "one_off_senders": 1,
        "new_senders_in_hour": 2,
        "top_sender_share": 2.5 / 4.0123457,
        "inflow_days": 3,
        "busiest_day_share": 2 / 3,
        "round_in_share": 2 / 3,
        "one_digit_in_share": 1 / 3,
        "payments_out": 1,
        "two_way_share": 0,
        "forwarded_share": 0.85,
        "within_hour_share": 0.85,
        "sweep_share": 1,
        "payments_per_sweep": 2,
        "first_out_hours": 1,
        "call_share": 1 / 3,
        "failed_share": 1 / 3,
    }
    assert {name: found[name] for name in expected} == same(expected)


@st.composite
def histories(draw):
    make = draw(st.sampled_from([s.phishing, s.wallet]))
    transfers = make(ME, draw(st.integers(0, 99)))[: draw(st.integers(1, 48))]
    sale = pay(ME, SHIB, 0, 400 * DAY)
    return [
        *transfers,
        token(A, ME, 10**9, 0, SHIB),
        sale,
        token(ME, B, 10**9, 400 * DAY, SHIB, hash=sale.hash),
    ]


STRANGERS, TIMES = st.integers(0, 50).map(s.address), st.integers(-DAY, 500 * DAY)
FORCED = st.one_of(
    st.builds(pay, STRANGERS, st.just(ME), st.sampled_from([0, 1e-18, 1e-4, 0.002]), TIMES),
    st.builds(pay, STRANGERS, st.just(ME), st.just(50), TIMES, failed=st.just(True)),
    st.builds(pay, STRANGERS, st.just(ME), st.just(1e-9), TIMES, kind=st.just("internal")),
    st.builds(token, STRANGERS, st.just(ME), st.integers(0, 2 * 10**6), TIMES),
    st.builds(token, STRANGERS, st.just(ME), st.integers(0, 10**6), TIMES, st.just(SHIB)),
    st.builds(token, st.just(ME), STRANGERS, st.just(0), TIMES),
    st.builds(token, STRANGERS, st.just(ME), st.integers(0, 2**256 - 1), TIMES, STRANGERS),
    st.builds(token, st.just(ME), STRANGERS, st.integers(0, 2**256 - 1), TIMES, STRANGERS),
)


@given(histories(), st.lists(FORCED, min_size=1, max_size=40))
def test_nothing_that_anyone_can_force_changes_any_feature(life, forced):
    assert features(life + forced, *BOTH) == same(features(life, *BOTH))


@given(histories(), st.integers(-3_000, 3_000), st.randoms())
def test_features_ignore_the_date_and_the_order_of_rows(life, days, rng):
    moved = [t._replace(time=t.time + days * DAY + 1_234, block=None) for t in life]
    rng.shuffle(moved)
    assert features(moved, *BOTH) == same(features(life, *BOTH))


def test_features_ignore_the_scale_of_amounts():
    life = s.phishing(ME)
    assert features([t._replace(value=t.value + "000") for t in life]) == same(features(life))


def test_features_do_not_show_the_gas_price():
    cheap, dear = ([pay(A, ME, 1, 0), pay(ME, B, 1 - fee, HOUR)] for fee in (1.2345e-6, 1.23457e-3))
    assert features(cheap) == same(features(dear))


def test_stablecoins_count_as_payments_in_any_unit():
    dollars = [token(s.address(n), ME, 500 * 10**6, n * HOUR) for n in range(5)]
    assert features(dollars, *BOTH)["one_off_senders"] == 5
    for other_unit in ({"decimals": None}, {"value": "500", "decimals": 0}):
        rewritten = [dollars[0]._replace(**other_unit), *dollars[1:]]
        assert features(rewritten, *BOTH) == same(features(dollars, *BOTH))


def test_tokens_from_the_accounts_own_transaction_are_a_trade():
    swap = pay(ME, A, 1, 0, call=True)
    found = features([swap, token(B, ME, 10**9, 0, hash=swap.hash)], *BOTH)
    assert (found["payments_in"], found["tokens_bought"]) == (0, 1)


def test_missing_tokens_are_not_the_same_as_none():
    missing, none = features(s.wallet(ME)), features(s.wallet(ME), *BOTH)
    assert all(math.isnan(missing[name]) and none[name] == 0 for name in TOKEN_FEATURES)


@given(st.integers(1, 999_999), st.integers(-18, 12))
def test_digits_of_a_typed_amount(number, power):
    assert digits_of(float(f"{number}e{power}")) == len(str(number).rstrip("0"))


def test_compiled_batches_equal_interpreted_single_accounts(monkeypatch):
    rng = random.Random(0)
    people = [s.address(n) for n in range(25)]
    transfers = []
    for _ in range(400):
        sent = pay(*rng.choices(people, k=2), rng.choice([0, 1, rng.random()]), rng.randrange(DAY))
        asset = rng.choice([s.USDT, SHIB])
        moved = token(*rng.sample([sent.sender, rng.choice(people)], 2), 10**8, 0, asset)
        transfers += [sent, moved._replace(hash=sent.hash, time=sent.time)][: rng.randint(1, 2)]
    singles = []
    for person in people:
        monkeypatch.setattr(kernels, "_interpreted_microseconds", -math.inf)
        own = [t for t in transfers if person in (t.sender, t.recipient)]
        singles.append(account_features(s.history(own, *BOTH), [person]).matrix[0])
    kernels.always_compile()
    batch = account_features(s.history(transfers, *BOTH), people).matrix
    np.testing.assert_allclose(batch, singles, rtol=1e-6)
