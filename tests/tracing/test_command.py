"""`trace` from the outside: through files, an explorer, the store and the service."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from chainsieve.api.tracing import trace
from chainsieve.chain.networks import ETHEREUM
from chainsieve.service.store.database import Store
from chainsieve.service.store.histories import save_history
from chainsieve.sources.explorer import Explorer
from chainsieve.sources.explorer_settings import ExplorerSettings
from chainsieve.tracing.exposure import exposure_findings
from chainsieve.tracing.sources import RemoteSource
from chainsieve.tracing.surroundings import with_counterparties
from tests.console.conftest import serve, web  # noqa: F401
from tests.explorer.conftest import _no_outside_settings, server  # noqa: F401
from tests.synthetic import address, api_rows, as_csv, etherscan_rows, history
from tests.tracing.support import lists_of, pay
from tests.tracing.theft import EXAMPLES, THIEF, theft

FILE = EXAMPLES / "synthetic-theft.csv"
START = ("--address", address(THIEF))
JSON = ("--format", "json")
ENDS = [
    ("still there", 20_000, "USDT"),
    ("mixer", 20, "ETH"),
    ("exchange", 60_000, "USDT"),
    ("exchange", 24, "ETH"),
    ("still there", 36, "ETH"),
]


@pytest.fixture(autouse=True)
def _names(cli):
    assert (
        cli("lists", "add", "names", EXAMPLES / "synthetic-names.csv", "--kind", "names").code == 0
    )


def ends(rows):
    return [(row["stop"], row["remaining"], row["symbol"]) for row in rows if row["stop"]]


def on_explorer(server, transfers):  # noqa: F811
    for transfer, row in zip(transfers, api_rows(transfers), strict=True):
        action = "tokentx" if transfer.kind == "token" else "txlist"
        server.rows[action].append({"contractAddress": "", **row})


def in_store(store):
    for owner in {side for t in theft() for side in (t.sender, t.recipient)}:
        own = [t for t in theft() if owner in (t.sender, t.recipient)]
        save_history(store, owner, history(own, "normal", "token"))


def test_the_example_from_the_command_and_from_python(cli):
    rows = cli("trace", FILE, *START, *JSON).rows
    assert list(rows[0])[:6] == ["address", "hop", "amount", "asset", "name", "stop"]
    assert ends(rows) == ENDS
    frame = trace(FILE, addresses=address(THIEF).upper().replace("0X", "0x"))
    assert_frame_equal(frame, pl.DataFrame(rows, frame.schema))
    assert len(cli("trace", FILE, *START, "--flows", *JSON).rows) == len(theft()) - 3


def test_an_own_export_traces_its_owner_and_does_not_guess_at_the_others(cli, tmp_path):
    own = etherscan_rows(theft()[:4], address(THIEF))
    (tmp_path / "own.csv").write_text(as_csv(own))
    rows = cli("trace", tmp_path / "own.csv", *JSON).rows
    assert ends(rows) == [("not read", ether, "ETH") for ether in (60, 40, 20)]


def test_through_an_explorer_within_a_budget(cli, server):  # noqa: F811
    on_explorer(server, theft())
    run = cli("trace", *START, "--budget", 7, *JSON)
    assert len(server.requests) == 7
    assert "budget" in run.err
    assert {row["stop"] for row in run.rows} == {None, "not read"}
    assert address("peel 1") in {row["address"] for row in run.rows}, "the largest branch is first"
    assert ends(cli("trace", *START, *JSON).rows) == ENDS


def test_an_explorer_that_gives_nothing_is_an_error(cli, server):  # noqa: F811
    server.script.extend([(500, b"")] * 20)
    assert cli("trace", *START).code == 2


def test_an_explorer_gives_one_account_its_indirect_exposure(server):  # noqa: F811
    steps = [("state", "a"), ("a", "b"), ("b", "customer"), ("kraken", "customer")]
    on_explorer(server, [pay(*step, 50, hour) for hour, step in enumerate(steps)])
    lists, customer = lists_of(sanctions=["state"], exchange=["kraken"]), address("customer")
    with Explorer(ExplorerSettings.choose()) as explorer:
        own, source = explorer.history(customer), RemoteSource.of(explorer)
        transfers = with_counterparties(own, [customer], source, lists)
    (finding,) = exposure_findings(transfers, lists, ETHEREUM)[customer]
    assert (finding.evidence["hops"], finding.evidence["share"]) == (3, 0.5)
    assert address("kraken") not in {request["address"] for request in server.requests}


def test_through_the_store(cli, tmp_path):
    assert "no store" in cli("trace", *START, "--store", tmp_path / "store.db").err
    with Store(tmp_path / "store.db") as store:
        in_store(store)
    assert ends(cli("trace", *START, "--store", tmp_path / "store.db", *JSON).rows) == ENDS


def test_over_http(web, monkeypatch):  # noqa: F811
    in_store(web.store)
    asked = {"addresses": [address(THIEF)]}

    def post(client, **more):
        return client.post("/api/v1/trace", json=asked | more)

    assert ends(post(web.reader).json()["items"]) == ENDS
    assert post(web.reader).json()["flows"][0]["from"] == address(THIEF)
    assert post(web.nobody).status_code == 401
    assert post(web.reader, source="explorer").status_code == 403
    assert post(web.reviewer, source="explorer").status_code == 422
    assert post(web.reader, addresses=[]).status_code == 422
    monkeypatch.setattr("chainsieve.service.facts.traces.STORED_ACCOUNTS", 2)
    limited = post(web.reader).json()
    assert "reads only 2 accounts" in limited["notes"][0]
    assert {item["stop"] for item in limited["items"]} == {None, "not read"}


@pytest.mark.parametrize(
    "options", [START, ("--address", address("Example Exchange"), "--backward")]
)
def test_the_report_says_what_was_traced_and_keeps_outside_text_as_text(options, cli, tmp_path):
    (tmp_path / "tags.csv").write_text(f"address,name\n{address('peel 1')},<img src=x>\n")
    cli("lists", "add", "tags", tmp_path / "tags.csv", "--kind", "names")
    assert cli("trace", FILE, *options, "-o", tmp_path / "page.html").code == 0
    page = (tmp_path / "page.html").read_text()
    for expected in (options[1], FILE.name, "tags (names, ", theft()[-1].hash, "&lt;img src=x&gt;"):
        assert expected in page
    for unwanted in (str(FILE.parent), "<img", "<script", "https:"):
        assert unwanted not in page


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([FILE], "give an address or a transaction"),
        ([], "give an address or a transaction"),
        ([FILE, "--address", "0x12"], "is not an address"),
        ([FILE, "--tx", "0x12"], "not a transaction hash"),
        ([FILE, *START, "--tx", "0x" + "1" * 64], "not both"),
        ([FILE, *START, "--hops", 0], "from 1 to"),
        ([FILE, *START, "--min-dollars", "nan"], "0 dollars or more"),
        ([FILE, *START, "--store", "a.db"], "not both"),
        ([FILE, "--address", "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa"], "through Esplora"),
    ],
)
def test_what_cannot_be_traced_is_refused(arguments, cause, cli):
    run = cli("trace", *arguments)
    assert run.code == 2
    assert cause in run.err
