import json
import logging
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from chainsieve.chain.tokens import TRANSFER_TOPIC
from chainsieve.errors import InputError, ServiceError
from chainsieve.sources.explorer import Explorer
from chainsieve.sources.explorer_requests import BudgetSpent, ExplorerRefusal
from chainsieve.sources.explorer_settings import ExplorerSettings
from chainsieve.sources.transfers import Cut, Kind
from tests.explorer.fake import address

OWNER, OTHER = address(1), address(2)


def fetch(rate=None, seconds=None, **options):
    with Explorer(ExplorerSettings.choose(rate=rate), **options) as explorer:
        return explorer.history(OWNER, seconds)


def values(history):
    return sorted(map(int, history.transfers["value"]))


def fill(server, blocks, action="txlist"):
    for value, block in enumerate(blocks, 1):
        server.add(OTHER, OWNER, value, block=block, action=action)


def test_all_three_lists_are_read(server):
    server.add(OTHER, OWNER, 1, block=1)
    server.add(OTHER, OWNER, 2, block=2, action="txlistinternal")
    for _ in range(2):
        server.add(OWNER, OTHER, 3, block=3, action="tokentx", hash="0x" + "ab" * 32)
    history = fetch()
    assert history.transfers.sort("block").select("kind", "value").rows() == [
        ("normal", "1"),
        ("internal", "2"),
        ("token", "3"),
        ("token", "3"),
    ]
    assert (history.supplied, history.owners, history.notes) == (set(Kind), (OWNER,), ())


def test_an_empty_history_is_none_rather_than_not_supplied(server):
    history = fetch()
    assert history.transfers.is_empty()
    assert history.supplied == set(Kind)


@pytest.mark.parametrize(
    "blocks",
    [
        range(1000),
        [row // 7 for row in range(10_600)],
        [1] * 3 + [5] * 2500 + [6] * 2,
        [5] * 1000 + [6],
    ],
    ids=["one full page", "past the window", "a block of several pages", "a block of one page"],
)
def test_paging_gives_every_row_once(server, blocks):
    fill(server, blocks, "tokentx")
    assert values(fetch()) == list(range(1, len(blocks) + 1))


def test_a_flood_of_tokens_is_left_out_and_costs_no_other_row(server):
    fill(server, [5] * 10_001, "tokentx")
    server.add(OTHER, OWNER, 7, block=9)
    history = fetch()
    assert values(history) == [7]
    assert Kind.TOKEN not in history.supplied
    assert "too many token transfers" in history.notes[0]


def test_a_long_history_ends_at_one_block_in_every_list(server):
    fill(server, range(1, 2500))
    fill(server, [10, 2400], "tokentx")
    history = fetch(max_rows=500)
    assert history.transfers["block"].max() == 999
    assert history.transfers.height == 1000
    assert history.notes == ("the history is too long, and was read up to block 999",)
    assert history.partial == {OWNER: Cut.ROW_LIMIT}


def test_the_cache_is_extended_from_its_last_block(server):
    fill(server, [1, 2, 8])
    fetch()
    server.add(OTHER, OWNER, 4, block=20)
    server.requests.clear()
    assert values(fetch()) == [1, 2, 3, 4]
    assert server.requests[0]["startblock"] == "9"
    assert values(fetch(cache=False)) == [1, 2, 3, 4]


def test_a_young_block_is_not_cached_since_it_may_be_replaced(server):
    server.add(OTHER, OWNER, 1, block=1)
    server.add(OTHER, OWNER, 2, block=2, timeStamp=int(time.time()))
    assert values(fetch()) == [1, 2]
    server.rows["txlist"].pop()
    assert values(fetch()) == [1]


def test_rows_that_are_not_fully_indexed_are_noted_and_not_cached(server):
    server.unindexed = True
    server.add(OTHER, OWNER, 2, block=9, action="txlistinternal")
    assert "yet to index some internal" in fetch().notes[0]
    server.unindexed = False
    server.add(OTHER, OWNER, 1, block=3, action="txlistinternal")
    assert values(fetch()) == [1, 2]


def test_a_damaged_cache_is_fetched_again(server, home):
    fill(server, [1, 2])
    fetch()
    (cached,) = home.rglob("*.txlist.json")
    cached.write_text('[{"blockN')
    assert values(fetch()) == [1, 2]


def test_passing_faults_are_retried(server):
    fill(server, [1, 2])
    server.script += [
        server.error("Max rate limit reached, please use API Key for higher rate limit"),
        (429, b"", {"retry-after": "0"}),
        (502, b"<html>Bad gateway</html>"),
        (200, b'{"status": "1", "resu'),
        (None, None),
    ]
    assert values(fetch()) == [1, 2]


@pytest.mark.parametrize(
    "reply",
    [
        {"status": "0", "message": "NOTOK", "result": []},
        {"status": "0", "message": "No transactions found", "result": None},
        {"status": "0", "message": "Query Timeout occured", "result": None},
        {"status": "1", "message": "OK", "result": ["rubbish"]},
        [],
    ],
)
def test_an_error_is_never_an_empty_history_and_is_not_cached(server, reply):
    fill(server, [1, 2])
    server.script += [(200, reply)] * 6
    with pytest.raises(ServiceError):
        fetch()
    assert values(fetch()) == [1, 2]


def test_a_failure_halfway_keeps_the_whole_blocks_before_it(server):
    fill(server, [row // 3 for row in range(1500)])
    server.script += [None] + [(503, b"")] * 6
    with pytest.raises(ServiceError, match="HTTP 503"):
        fetch()
    server.requests.clear()
    assert values(fetch()) == list(range(1, 1501))
    assert server.requests[0]["startblock"] == "333"


def test_a_server_that_ignores_the_cursor_does_not_loop(server):
    fill(server, range(1000))
    page = 200, {"status": "1", "message": "OK", "result": server.rows["txlist"]}
    server.script += [page, page]
    with pytest.raises(ServiceError, match="other blocks"):
        fetch()


def test_a_bad_key_is_tried_once(server):
    server.key = "another"
    with Explorer(ExplorerSettings.choose()) as explorer:
        for _ in range(3):
            with pytest.raises(ExplorerRefusal, match="Invalid API Key"):
                explorer.history(OWNER)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("name", "tries"), [("error_chain_not_in_plan", 1), ("error_temporarily_unavailable", 6)]
)
def test_recorded_error_replies(server, data, name, tries):
    server.script += [(200, (data / f"formats/etherscan_api/{name}.json").read_bytes())] * 6
    with pytest.raises(ServiceError, match="Free API access"):
        fetch()
    assert len(server.requests) == tries


def test_recorded_replies(server, data):
    prefix = "v2_" if server.service == "etherscan" else ""
    count = 0
    for action in ("txlist", "txlistinternal", "tokentx"):
        reply = json.loads(
            (data / f"formats/{server.service}_api/{prefix}{action}.json").read_text()
        )
        reply["result"].sort(key=lambda row: int(row["blockNumber"]))
        server.script.append((200, reply))
        count += len(reply["result"])
    assert fetch().transfers.height == count


def test_the_key_reaches_no_log_message_or_file(server, home, caplog):
    caplog.set_level(logging.INFO, logger="httpx")
    fill(server, [1])
    fetch()
    server.script.append(server.error(f"Invalid API Key {server.key}"))
    with pytest.raises(ServiceError) as raised:
        fetch()
    stored = [f"{path}{path.read_text()}" for path in home.rglob("*.json")]
    assert caplog.text
    assert server.key not in f"{caplog.text}{raised.value}{stored}{ExplorerSettings.choose()}"


def test_threads_share_one_rate_limit(server):
    with Explorer(ExplorerSettings.choose(rate=40)) as explorer, ThreadPoolExecutor(4) as pool:
        started = time.monotonic()
        list(pool.map(explorer.history, map(address, range(1, 5))))
    assert len(server.times) == 12
    assert max(server.times) - started >= 11 / 40


def test_a_time_budget_ends_the_waiting(server):
    server.script.append((429, b"", {"retry-after": "50"}))
    with pytest.raises(ServiceError, match="429"):
        fetch(seconds=20)
    assert len(server.requests) == 1


def test_defaults_follow_the_keys(monkeypatch):
    assert ExplorerSettings.choose().host == "eth.blockscout.com"
    with pytest.raises(InputError, match="for chain 10"):
        ExplorerSettings.choose(chain_id=10)
    with pytest.raises(InputError, match="ETHERSCAN_API_KEY"):
        ExplorerSettings.choose("etherscan")
    monkeypatch.setenv("BLOCKSCOUT_API_KEY", "b")
    hosted = ExplorerSettings.choose(chain_id=10)
    assert hosted.common_query == {"chain_id": "10", "apikey": "b"}
    assert hosted.blockscout_rpc_url == "https://api.blockscout.com/10/json-rpc"
    monkeypatch.setenv("ETHERSCAN_API_KEY", "e")
    etherscan = ExplorerSettings.choose()
    assert (etherscan.common_query, etherscan.rate) == ({"chainid": "1", "apikey": "e"}, 3)


@pytest.mark.parametrize("url", ["localhost/api", "ftp://localhost", "http://localhost:port"])
def test_a_bad_url_is_refused(url):
    with pytest.raises(InputError, match="must look like"):
        ExplorerSettings.choose(url=url)


@pytest.mark.parametrize(
    ("text", "tries"),
    [
        ("Max calls per sec rate limit reached (3/sec)", 6),
        ("Max daily rate limit reached. 110000 (100%) of 100000 day/limit", 1),
        ("Too many invalid api key attempts, please try again later", 1),
    ],
)
def test_only_a_limit_that_passes_is_waited_for(server, text, tries):
    server.script += [server.error(text)] * 6
    with pytest.raises(ServiceError):
        fetch()
    assert len(server.requests) == tries


def test_blockscouts_reset_header_counts_milliseconds(server):
    server.script.append((429, b"", {"x-ratelimit-reset": "150"}))
    fetch(seconds=20)
    assert server.times[1] - server.times[0] >= 0.15


def test_the_keyless_default_says_that_it_is_deprecated(server, monkeypatch, caplog):
    monkeypatch.setattr("chainsieve.sources.explorer_settings._BLOCKSCOUT_MAINNET", server.url)
    for name in ("CHAINSIEVE_EXPLORER_URL", f"{server.service.upper()}_API_KEY"):
        monkeypatch.delenv(name)
    server.script.append((410, b""))
    refused = pytest.raises(ExplorerRefusal, match=r"410.*set ETHERSCAN_API_KEY")
    with Explorer(ExplorerSettings.choose("blockscout")) as explorer, refused:
        explorer.history(OWNER)
    assert "deprecated" in caplog.text


def test_unindexed_transactions_make_a_history_partial_but_inner_calls_do_not(server):
    server.unindexed = True
    assert fetch().partial == {}
    server.script.append((200, {"status": "2", "message": "Not yet", "result": []}))
    assert fetch().partial == {OWNER: Cut.UNINDEXED}


def test_a_range_of_blocks_neither_reads_nor_caches_beyond_itself(server):
    fill(server, [1, 5, 9, 12])
    with Explorer(ExplorerSettings.choose()) as explorer:
        for _ in range(2):
            part = explorer.history(OWNER, first_block=5, last_block=9)
            assert (values(part), part.partial, part.supplied) == ([2, 3], {}, set(Kind))
            assert values(explorer.history(OWNER, last_block=5)) == [1, 2]
            assert values(explorer.history(OWNER)) == [1, 2, 3, 4]


def test_no_request_is_sent_beyond_the_budget(server):
    with Explorer(ExplorerSettings.choose(), budget=4) as explorer:
        explorer.history(OWNER)
        with pytest.raises(BudgetSpent):
            explorer.history(OTHER)
        assert explorer.requests == len(server.requests) == 4


def test_a_history_knows_its_chain_its_tokens_and_their_methods(server):
    usdc = "0x833589fcd6edb6e08f4c7c32d4f71b54bda02913"
    row = {"contractAddress": usdc, "tokenDecimal": "", "functionName": "multicall(bytes[] data)"}
    server.add(OWNER, OTHER, 5, block=1, action="tokentx", **row)
    server.add(OTHER, OWNER, "", block=2, action="tokentx", tokenDecimal="", tokenID=7)
    with Explorer(ExplorerSettings.choose(chain_id="base")) as explorer:
        history = explorer.history(OWNER)
    assert history.network.name == "base"
    assert history.transfers.select("value", "decimals").rows() == [("5", 6), ("1", 0)]
    assert history.signings["method"].to_list() == ["multicall"]


def word(account):
    return f"0x{account[2:]:0>64}"


def log(block, index, sender=OWNER):
    topics = [TRANSFER_TOPIC, word(sender), word(OTHER)]
    fields = {"address": address(9), "topics": topics, "data": word("0x07")}
    return fields | {"blockNumber": hex(block), "logIndex": hex(index)}


def test_logs_are_read_across_pages_and_never_in_part(server):
    wanted = [log(n // 7, n) for n in range(2_100)]
    server.logs = [log(0, 0, OTHER), *wanted]
    topics = [TRANSFER_TOPIC, word(OWNER)]
    with Explorer(ExplorerSettings.choose()) as explorer:
        assert explorer.logs(topics) == wanted
        assert explorer.logs(topics, address(9), first_block=1, last_block=1) == wanted[7:14]
        assert explorer.logs([None, None, word(OWNER)]) == []
        server.logs = [log(5, n) for n in range(1_001)]
        with pytest.raises(ServiceError, match="too many"):
            explorer.logs(topics)


def test_a_transaction_gives_its_three_kinds_of_transfer(server):
    hash_ = "0x" + "ab" * 32
    own = {"hash": hash_, "blockNumber": "0x9", "from": OWNER, "to": OTHER, "value": "0x1"}
    receipt = {"transactionHash": hash_, "from": OWNER, "cumulativeGasUsed": "0x1"}
    with Explorer(ExplorerSettings.choose()) as explorer:
        with pytest.raises(InputError, match="no mined transaction"):
            explorer.transaction(hash_)
        server.add(OTHER, address(3), 2, block=9, action="txlistinternal", errCode="")
        server.records = {
            "eth_getTransactionByHash": own | {"nonce": "0x0", "input": "0x", "gas": "0x1"},
            "eth_getTransactionReceipt": receipt
            | {"status": "0x1", "logs": [log(9, 0) | {"transactionHash": hash_}]},
            "eth_getBlockByNumber": {"timestamp": hex(1_600_000_108)},
        }
        transfers = explorer.transaction(hash_).transfers.sort("value")
    assert transfers.select("kind", "value", "hash", "time").rows() == [
        (kind, value, hash_, 1_600_000_108)
        for kind, value in (("normal", "1"), ("internal", "2"), ("token", "7"))
    ]
