import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chainsieve.chain.networks import network_of
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import AddressList
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.provenance import Provenance
from chainsieve.reports.account import DETAILED, account_report, activity
from chainsieve.reports.page import duration, number, percent
from chainsieve.sources.transfers import History, Kind, Transfer, transfers_frame
from tests.chain.support import USDC
from tests.explorer.fake import address

OWNER = address(1)
MARKUP = '"><img src=x>'
NO_LISTS = AddressLists()


def report(assessments, transfers):
    return account_report(assessments, transfers, NO_LISTS, Provenance.of())


def history(*transfers):
    return History(transfers_frame(transfers), frozenset(Kind))


def paid(sender, recipient, ether, time=0, **fields):
    return Transfer(None, time, "normal", sender, recipient, str(ether * 10**18), **fields)


def test_outside_text_stays_text_and_nothing_is_loaded():
    token = Transfer("0x" + "1" * 64, 5, "token", address(2), OWNER, "7", 0, address(3), MARKUP)
    finding = Finding("x", Verdict.HIGH, MARKUP, {MARKUP: [MARKUP, {"a": MARKUP}]}, MARKUP)
    transfers = history(token, token._replace(time=500))
    page = report([Assessment(OWNER, Verdict.HIGH, 0.9, (finding,))], transfers)
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(page)
    assert tags.count("svg") == 2
    assert not {"img", "script", "link", "a"} & set(tags)
    assert "&lt;img src=x&gt;" in page


def money(*transfers, lists=NO_LISTS):
    return activity(history(*transfers), OWNER, lists).money


def token_from(sender, asset, amount, symbol=None):
    return Transfer(None, 0, "token", sender, OWNER, str(amount * 10**6), 6, asset, symbol)


def test_the_flow_names_the_largest_and_the_blocked_parties_and_loses_no_money():
    payments = [paid(address(10 + n), OWNER, n) for n in range(1, 21)]
    spent = [paid(OWNER, address(2), 200), paid(OWNER, address(3), 999, failed=True)]
    lists = AddressLists([AddressList.of("thieves", "block", [address(12)])])
    (flow,) = money(*payments, *spent, lists=lists).flows
    assert (flow.total.received, flow.total.sent) == (210, 200)
    *named, rest = flow.senders.drawn
    assert [party.amount for party in named] == [20, 19, 18, 17, 16, 15, 2]
    assert [party.address for party in named if party.is_blocked] == [address(12)]
    assert (rest.address, rest.parties, rest.amount) == (None, 13, 103)
    assert sum(party.amount for party in flow.senders.others) == 103


def test_every_asset_is_shown_and_the_most_valuable_first():
    spam = [token_from(address(2), address(30 + n), 10**9) for n in range(9) for _ in range(3)]
    found = money(*spam, paid(address(2), OWNER, 1), token_from(address(2), USDC, 900_000))
    assert [flow.total.unit for flow in found.flows[:2]] == ["USDC", "ETH"]
    assert len(found.flows) + len(found.totals) == 11


def test_a_payment_to_oneself_is_both_received_and_sent():
    done = activity(history(paid(OWNER, OWNER, 5)), OWNER, NO_LISTS)
    (flow,) = done.money.flows
    assert (flow.total.received, flow.total.sent, done.transfers) == (5, 5, 1)


def test_a_token_that_takes_a_known_name_is_marked_and_a_coin_has_its_own():
    forged = [token_from(address(2), address(n), 5, name) for n, name in ((4, "ETH"), (3, "usdt"))]
    flows = money(*forged, paid(address(2), OWNER, 1)).flows
    assert [flow.total.unit for flow in flows] == ["ETH", "unverified ETH", "unverified usdt"]
    polygon = replace(history(paid(address(2), OWNER, 1)), network=network_of(137))
    assert activity(polygon, OWNER, NO_LISTS).latest[0]["unit"] == polygon.network.coin != "ETH"


def test_the_counts_say_how_many_senders_the_models_sentences_count():
    dust = [paid(address(n), OWNER, 0)._replace(value="1") for n in range(10, 17)]
    internal = paid(address(4), OWNER, 1)._replace(kind="internal")
    known = History(transfers_frame([*dust, paid(address(2), OWNER, 1), internal]), {Kind.NORMAL})
    done = activity(known, OWNER, NO_LISTS)
    assert (done.senders, done.counted_senders, done.not_supplied) == (9, 1, [Kind.TOKEN])


@given(st.lists(st.tuples(st.none() | st.integers(0, 2 * 10**9), st.booleans()), min_size=1))
def test_the_timeline_counts_each_timed_transfer_once(events):
    rows = [paid(*(OWNER, address(2))[:: 1 if out else -1], 1, time) for time, out in events]
    line = activity(history(*rows), OWNER, NO_LISTS).timeline
    timed = [out for time, out in events if time is not None]
    bars = line.bars if line else []
    assert sum(bar.sent for bar in bars) == sum(timed)
    assert sum(bar.received for bar in bars) == len(timed) - sum(timed)
    assert all(0 <= bar.slot < line.slots <= 73 for bar in bars)


def test_many_accounts_are_all_listed_with_the_gravest_first():
    calm = [Assessment(address(n), Verdict.LOW, 0.1) for n in range(2, 60)]
    page = report([*calm, Assessment(OWNER, Verdict.HIGH, 0.9)], None)
    assert re.search(r"0x\w{40}", page)[0] == OWNER
    assert page.count('class="card verdict') == DETAILED
    assert all(each.subject in page for each in calm)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (number(1234567), "1,234,567"),
        (number(1234567.0), "1,234,567"),
        (number(0.000123456), "0.0001235"),
        (percent(0.0012), "0.12%"),
        (duration(7300), "2 hours"),
    ],
)
def test_figures_read_well(text, expected):
    assert text == expected
