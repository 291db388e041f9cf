import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.reports.account import DETAILED, account_report, activity
from chainsieve.reports.page import duration, number, percent
from chainsieve.sources.transfers import History, Kind, Transfer, transfers_frame
from tests.explorer.fake import address

OWNER = address(1)
MARKUP = '"><img src=x>'


def history(*transfers):
    return History(transfers_frame(transfers), frozenset(Kind))


def paid(sender, recipient, ether, time=0, **fields):
    return Transfer(None, time, "normal", sender, recipient, str(ether * 10**18), **fields)


def test_outside_text_stays_text_and_nothing_is_loaded():
    token = Transfer("0x" + "1" * 64, 5, "token", address(2), OWNER, "7", 0, address(3), MARKUP)
    finding = Finding("x", Verdict.HIGH, MARKUP, {MARKUP: [MARKUP, {"a": MARKUP}]}, MARKUP)
    transfers = history(token, token._replace(time=500))
    page = account_report([Assessment(OWNER, Verdict.HIGH, 0.9, (finding,))], transfers)
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(page)
    assert tags.count("svg") == 2
    assert not {"img", "script", "link", "a"} & set(tags)
    assert "&lt;img src=x&gt;" in page


def test_the_flow_names_the_largest_parties_and_loses_no_money():
    payments = [paid(address(10 + n), OWNER, n) for n in range(1, 21)]
    spent = [paid(OWNER, address(2), 200), paid(OWNER, address(3), 999, failed=True)]
    (flow,) = activity(history(*payments, *spent), OWNER).flows
    assert (flow.received, flow.sent) == (210, 200)
    assert [party.amount for party in flow.senders] == [20, 19, 18, 17, 16, 15, 105]
    assert (flow.senders[-1].address, flow.senders[-1].parties) == (None, 14)


def test_a_token_that_calls_itself_ether_is_kept_apart():
    forged = Transfer(None, 0, "token", address(2), OWNER, "5", 0, address(3), "ETH")
    flows = activity(history(forged, paid(address(2), OWNER, 1)), OWNER).flows
    assert [(flow.unit, flow.received) for flow in flows] == [("ETH", 1), ("ETH tokens", 5)]


@given(st.lists(st.tuples(st.none() | st.integers(0, 2 * 10**9), st.booleans()), min_size=1))
def test_the_timeline_counts_each_timed_transfer_once(events):
    rows = [paid(*(OWNER, address(2))[:: 1 if out else -1], 1, time) for time, out in events]
    line = activity(history(*rows), OWNER).timeline
    timed = [out for time, out in events if time is not None]
    bars = line.bars if line else []
    assert sum(bar.sent for bar in bars) == sum(timed)
    assert sum(bar.received for bar in bars) == len(timed) - sum(timed)
    assert all(0 <= bar.slot < line.slots <= 73 for bar in bars)


def test_many_accounts_are_all_listed_with_the_gravest_first():
    calm = [Assessment(address(n), Verdict.LOW, 0.1) for n in range(2, 60)]
    page = account_report([*calm, Assessment(OWNER, Verdict.HIGH, 0.9)], None)
    assert re.search(r"0x\w{40}", page)[0] == OWNER
    assert page.count('class="card verdict') == DETAILED
    assert all(each.subject in page for each in calm)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (number(1234567), "1,234,567"),
        (number(1234567.0), "1.235M"),
        (number(0.000123456), "0.0001235"),
        (percent(0.0012), "0.12%"),
        (duration(7300), "2 hours"),
    ],
)
def test_figures_read_well(text, expected):
    assert text == expected
