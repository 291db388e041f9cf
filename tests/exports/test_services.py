"""Each service's layouts. All files and records are synthetic, in the services' own forms."""

import json
from pathlib import Path

import polars as pl
import pytest

import chainsieve
from chainsieve.chain.tokens import TRANSFER_TOPIC
from chainsieve.sources.exports import read_history
from chainsieve.sources.transfers import Cut, Kind
from chainsieve.tables.files import Upload
from tests import synthetic as s

CASES = Path(__file__).parent / "cases"
OWNER = "0x2744ccd10c7533bd736ad890f9dd5cab2adb27b0"
USDT = "0xdac17f958d2ee523a2206206994597c13d831ec7"
DUSD = "0x1a7674eb4ee78df7e1ac439a93c3fa8e3c945784"
NFT = "0xb8cb100b12807bd8a8267800477ee5ba4bd387e8"
OTHER, ROUTER = s.address("other"), s.address("router")
HASH, WHEN, BLOCK = "0x" + "ab" * 32, "2024-01-13T19:17:23.000Z", 19_000_000
HALF = str(5 * 10**17)


def upload(content):
    if isinstance(content, Path):
        return content
    return Upload("export", (content if isinstance(content, str) else json.dumps(content)).encode())


def read(*contents, chain=None):
    return read_history(map(upload, contents), chain)


def moves(*contents, chain=None):
    """Each transfer as `kind amount asset`, with a minus if the owner sent it."""
    table = chainsieve.history(map(upload, contents), chain=chain)
    assert set(table["unit"]) == {"whole"}
    rows = table.select("kind", "from", "amount", "asset").rows()
    return sorted(f"{k} {'-' * (sender == OWNER)}{n} {asset}" for k, sender, n, asset in rows)


def case(name):
    return (CASES / name).read_text()


RIGHT = {
    "advanced_filter.csv": [
        "internal 0.3 ETH",
        "normal -0 ETH",
        "normal 1.5 ETH",
        f"token -800 {USDT}",
        f"token 25000.5 {USDT}",
    ],
    "scan_ftm.csv": ["normal -45.5 FTM", "normal 120 FTM"],
    "routescan_txs.csv": ["normal -45.5 AVAX", "normal 120 AVAX"],
    "blockscout_tokens.csv": [f"token 1 {NFT}", f"token 2.5 {DUSD}"],
    "alchemy.json": ["normal 0.5 ETH"],
    "covalent.json": ["normal 0.5 ETH"],
    "blockscout_v2.json": ["normal 0.5 ETH"],
    "dune_transactions.csv": ["normal 0.5 ETH"],
    "parity_traces.json": ["internal 0.5 ETH"],
    "moralis_tokens.json": [f"token 2.5 {DUSD}"],
    "tokens_dollar_format.csv": [f"token 12 {DUSD}"],
}


@pytest.mark.parametrize("name", RIGHT)
def test_each_file_gives_its_transfers_with_their_times_and_reads_back(name):
    assert moves(CASES / name) == RIGHT[name]
    table = chainsieve.history(CASES / name)
    assert table["time"].has_nulls() == (name == "parity_traces.json")
    assert chainsieve.history(upload(table.write_csv())).equals(table)


def test_a_page_of_tokens_scores_as_the_full_export_does():
    verdicts = [
        chainsieve.score([CASES / "page_tokens_normal.csv", CASES / name]).row(0)[:3]
        for name in ("page_tokens.csv", "page_tokens_as_full_export.csv")
    ]
    assert verdicts[0] == verdicts[1]
    assert verdicts[0][1] == "high"


@pytest.mark.parametrize("worth", ["$0.00", "N/A", "$0.02"])
def test_a_copy_of_a_symbol_is_not_taken_for_the_token(worth):
    history = read(case("page_tokens.csv").replace('"$1,500.25"', f'"{worth}"', 1))
    assert history.transfers["asset"].to_list() == [None, *[USDT] * 5]
    assert "names no token contract" in history.notes[0]


def party(address, name=None):
    return {"hash": address, "name": name, "is_contract": False, "private_tags": []}


def test_blockscouts_three_lists():
    place = {"transaction_hash": HASH, "block_number": BLOCK, "timestamp": WHEN}
    inward = {**place, "from": party(ROUTER, "Router"), "to": party(OWNER)}
    token = {"address_hash": DUSD, "symbol": "DUSD", "decimals": "6", "type": "ERC-20"}
    items = {"address": NFT, "decimals": None, "type": "ERC-1155"}
    tokens = [
        {"token": token, "total": {"decimals": "6", "value": "2500000"}},
        {"token": items | {"type": "ERC-721"}, "total": {"token_id": "9", "token_instance": None}},
        {
            "token": items,
            "total": [{"token_id": "1", "value": "3"}, {"token_id": "2", "value": "4"}],
        },
    ]
    tokens = [inward | t | {"log_index": n, "type": "token_transfer"} for n, t in enumerate(tokens)]
    call = inward | {"value": HALF, "success": True, "error": None, "gas_limit": "9", "index": 1}
    calls = [call | {"type": "call"}, call | {"type": "delegatecall", "index": 2}]
    own = {"hash": HASH, "block": BLOCK, "timestamp": WHEN, "from": party(OWNER), "to": None}
    own |= {"created_contract": party(OTHER), "value": "0", "nonce": 1, "raw_input": "0x6080"}
    own |= {"status": "ok", "result": "success", "type": 2, "token_transfers": None}
    pending = own | {"hash": "0x" + "cd" * 32, "block": None, "status": None, "result": "pending"}
    replies = [
        {"items": rows, "next_page_params": None} for rows in (tokens, calls, [own, pending])
    ]
    assert moves(*replies) == [
        "internal 0 ETH",
        "internal 0.5 ETH",
        "normal -0 ETH",
        f"token 1 {NFT}",
        f"token 2.5 {DUSD}",
        f"token 3 {NFT}",
        f"token 4 {NFT}",
    ]
    history = read(*replies)
    assert (history.names, history.notes) == (
        {ROUTER: "Router"},
        ("export: pending or dropped transactions left out: 1",),
    )
    assert history.transfers.filter("creates")["to"].to_list() == [OTHER]


def test_blockscouts_advanced_filter():
    row = {"TxHash": HASH, "Type": "contract_interaction", "UtcTimestamp": WHEN, "Value": HALF}
    row |= {"FromAddress": OWNER, "ToAddress": ROUTER, "TokenContractAddressHash": ""}
    row |= {"TokenDecimals": "", "TokenValue": "", "TokenID": "", "BlockNumber": BLOCK}
    back = row | {"FromAddress": ROUTER, "ToAddress": OWNER}
    token = {"Type": "ERC-20", "Value": "", "TokenContractAddressHash": DUSD}
    token |= {"TokenDecimals": 6, "TokenValue": "2.5"}
    assert moves(s.as_csv([row, back | {"Type": "coin_transfer"}, back | token])) == [
        "internal 0.5 ETH",
        "normal -0.5 ETH",
        f"token 2.5 {DUSD}",
    ]


def test_alchemys_categories_as_json_and_as_a_flattened_table():
    row = {"blockNum": hex(BLOCK), "hash": HASH, "from": OTHER, "to": OWNER, "tokenId": None}
    row |= {"erc1155Metadata": None, "metadata": {"blockTimestamp": WHEN}}

    def transfer(category, place, asset, value, address=None, decimal=None, **others):
        raw = {"value": value, "address": address, "decimal": decimal}
        named = {"category": category, "uniqueId": f"{HASH}:{place}", "asset": asset}
        return row | named | {"rawContract": raw, "value": None, **others}

    batch = [{"tokenId": "0x1", "value": "0x03"}, {"tokenId": "0x2", "value": "0x03"}]
    transfers = [
        transfer("internal", "internal:0_1", "MATIC", hex(int(HALF)), decimal="0x12"),
        transfer("erc20", "log:4", "DUSD", hex(2_500_000), DUSD, "0x6"),
        transfer("erc721", "log:5", None, None, NFT, tokenId="0x09"),
        transfer("erc1155", "log:6", None, None, NFT, erc1155Metadata=batch),
    ]
    plain = ["internal 0.5 POL", f"token 1 {NFT}", f"token 2.5 {DUSD}"]
    reply = {"jsonrpc": "2.0", "id": 1, "result": {"transfers": transfers}}
    assert moves(reply) == [*plain, f"token 3 {NFT}", f"token 3 {NFT}"]
    assert moves(pl.json_normalize(transfers[:3]).write_csv()) == plain


def moralis_history(**changes):
    inward = {"from_address": ROUTER, "to_address": OWNER, "direction": "receive"}
    native = {"value": HALF, "token_symbol": "ETH", "internal_transaction": True}
    own = {"from_address": OTHER, "to_address": ROUTER, "value": "0"}
    token = {"address": DUSD, "token_decimals": "6", "token_symbol": "DUSD", "value": "2500000"}
    nft = {"token_address": NFT, "token_id": "9", "contract_type": "ERC721", "amount": "1"}
    transaction = own | {"hash": HASH, "nonce": "7", "receipt_status": "1", "gas": "9"}
    transaction |= {"block_timestamp": WHEN, "block_number": str(BLOCK), "transaction_fee": "0.1"}
    transaction |= {"method_label": "claim", "category": "nft purchase", "to_address_label": "Hub"}
    transaction |= {
        "native_transfers": [own | native | {"internal_transaction": False}, inward | native],
        "erc20_transfers": [inward | token | {"log_index": 3}],
        "nft_transfers": [inward | nft | {"value": HALF, "log_index": 4}],
    }
    return {"cursor": None, "page_size": 100, "result": [transaction | changes]}


def test_a_moralis_wallet_history_gives_its_nested_transfers_once():
    right = ["internal 0.5 ETH", "normal 0 ETH", f"token 1 {NFT}", f"token 2.5 {DUSD}"]
    call = {"from": ROUTER, "to": OWNER, "value": HALF, "type": "CALL", "error": None}
    assert moves(moralis_history()) == moves(moralis_history(internal_transactions=[call])) == right
    history = read(moralis_history())
    assert (history.owners, history.supplied) == ((OWNER,), set(Kind))
    assert history.names == {ROUTER: "Hub"}
    assert history.signings.rows() == [(HASH, OTHER, "claim")]
    assert not history.transfers["time"].has_nulls()
    assert read(moralis_history(receipt_status="0")).transfers["failed"].all()


def test_covalents_log_events_and_transfers():
    reply = json.loads(case("covalent.json"))
    [transaction] = reply["data"]["items"]
    event = {"log_offset": 4, "sender_address": DUSD, "sender_contract_decimals": 6}
    topics = [TRANSFER_TOPIC, f"0x{OTHER[2:]:0>64}", f"0x{OWNER[2:]:0>64}"]
    raw = event | {"raw_log_topics": topics, "raw_log_data": f"0x{2_500_000:064x}"}
    values = {"from": OTHER, "to": OWNER, "value": "2500000"}
    parameters = [{"name": name, "value": value} for name, value in values.items()]
    delta = {"from_address": OTHER, "to_address": OWNER, "delta": "2500000", "transfer_type": "IN"}
    for nested in (
        {"log_events": [raw, raw | {"raw_log_topics": [HASH], "log_offset": 5}]},
        {"log_events": [event | {"decoded": {"name": "Transfer", "params": parameters}}]},
        {"transfers": [delta | {"contract_address": DUSD, "contract_decimals": 6}]},
    ):
        reply["data"] |= {"items": [transaction | nested], "chain_id": 137}
        assert moves(reply) == ["normal 0.5 POL", f"token 2.5 {DUSD}"]
        assert read(reply).owners == (OWNER,)


def test_dunes_tables():
    place = {"block_time": "2024-01-13 19:17:23.000 UTC", "block_number": BLOCK, "tx_hash": HASH}
    row = place | {"from": OTHER, "to": OWNER, "tx_from": ROUTER, "tx_to": ROUTER}
    call = row | {"value": HALF, "success": "true", "tx_success": "true", "error": "<nil>"}
    paths = {"[]": "true", "[0]": "false", "[0 1]": "true", "[1]": "true"}
    traces = [call | {"trace_address": p, "success": ok, "type": "call"} for p, ok in paths.items()]
    assert moves(s.as_csv(traces)) == [
        *["internal 0 ETH"] * 2,
        "internal 0.5 ETH",
        "normal 0.5 ETH",
    ]
    row |= {"blockchain": "bnb", "trace_address": None, "evt_index": 4, "contract_address": DUSD}
    native = {"token_standard": "native", "symbol": "BNB", "trace_address": [0], "evt_index": None}
    rows = [
        row | {"token_standard": "bep20", "symbol": "DUSD", "amount_raw": "2500000", "amount": 2.5},
        row | native | {"amount_raw": HALF, "amount": 0.5},
    ]
    reply = {"query_id": 1, "result": {"rows": rows, "metadata": {"column_names": list(row)}}}
    assert moves(reply) == ["internal 0.5 BNB", f"token 2.5 {DUSD}"]
    event = {"evt_tx_hash": HASH, "evt_index": 4, "evt_block_number": BLOCK, "value": 2_500_000}
    event |= {"contract_address": USDT, "from": OTHER, "to": OWNER}
    assert moves(s.as_csv([event])) == [f"token 2.5 {USDT}"]


def test_parity_traces_of_a_creation_a_self_destruction_and_a_reward():
    trace, half = {"blockNumber": BLOCK, "transactionHash": HASH}, hex(int(HALF))
    actions = {
        "create": ({"from": OTHER, "value": "0x0", "init": "0x60"}, []),
        "suicide": ({"address": ROUTER, "refundAddress": OWNER, "balance": half}, [0]),
        "reward": ({"author": OWNER, "rewardType": "block", "value": half}, []),
    }
    traces = [trace | {"type": t, "action": a, "traceAddress": p} for t, (a, p) in actions.items()]
    traces[0]["result"], traces[2]["transactionHash"] = {"address": ROUTER}, None
    found = read({"jsonrpc": "2.0", "id": 1, "result": traces}).transfers
    assert set(found.select("kind", "from", "to", "value").rows()) == {
        ("normal", OTHER, ROUTER, "0"),
        ("internal", ROUTER, OWNER, HALF),
        ("internal", "0x" + "0" * 40, OWNER, HALF),
    }


def test_etherscans_replies_of_nfts_and_logs():
    nft = {"hash": HASH, "timeStamp": "1705173443", "from": OTHER, "to": OWNER}
    nft |= {"contractAddress": NFT, "tokenID": "7"}
    topics = [TRANSFER_TOPIC, f"0x{OTHER[2:]:0>64}", f"0x{OWNER[2:]:0>64}"]
    log = {"address": USDT, "topics": topics, "data": f"0x{2_500_000:064x}", "logIndex": "0x"}
    log |= {"transactionHash": HASH, "timeStamp": hex(1_705_173_443)}
    lists = [nft | {"tokenDecimal": "0"}], [nft | {"tokenValue": "3"}], [log]
    assert moves(*map(s.api_reply, lists)) == [
        f"token 1 {NFT}",
        f"token 2.5 {USDT}",
        f"token 3 {NFT}",
    ]


def test_routescans_own_api():
    row = {"chainId": "43114", "blockNumber": 9, "timestamp": WHEN, "from": OTHER, "to": OWNER}
    own = row | {"id": HASH, "value": HALF, "gasUsed": "1", "burnedFees": "1", "status": True}
    token = row | {"txHash": HASH, "amount": "2500000", "tokenDecimals": 6, "tokenAddress": DUSD}
    replies = [{"items": [item], "link": {}} for item in (own, token)]
    assert moves(*replies) == ["normal 0.5 AVAX", f"token 2.5 {DUSD}"]


def test_a_receipt_inside_its_transaction_gives_the_outcome_and_tokens():
    topics = [TRANSFER_TOPIC, f"0x{OTHER[2:]:0>64}", f"0x{OWNER[2:]:0>64}"]
    logs = [{"address": USDT, "topics": topics, "data": f"0x{2_500_000:064x}"}]
    assert moves([api_row(receipt={"logs": logs})]) == ["normal 0.5 ETH", f"token 2.5 {USDT}"]
    assert moves([api_row(receipt={"status": "0x0", "logs": []})]) == ["normal 0 ETH"]


def test_a_deposit_mints_its_coin():
    deposit = {"hash": HASH, "from": OWNER, "to": OTHER, "value": "0x0", "mint": hex(int(HALF))}
    deposit |= {"gas": "0x1", "input": "0x", "type": "0x7e"}
    block = {"number": "0x10", "timestamp": hex(1_686_789_347 + 32), "transactions": [deposit]}
    assert moves(block) == ["internal 0.5 ETH", "normal -0 ETH"]
    assert read(block).network.name == "base"


def page(count=1, **changes):
    row = {"Status": "Success", "Method": "Transfer", "Blockno": BLOCK, "DateTime (UTC)": WHEN}
    row |= {"From": OTHER, "From_Nametag": "Binance 14", "To": OWNER, "To_Nametag": " "}
    row |= {"Amount": "190 ETH", "Value (USD)": "$38.00", "Txn Fee": "0.01"} | changes
    row = {name: cell for name, cell in row.items() if cell is not None}
    return s.as_csv(
        {"Transaction Hash": f"0x{n:064x}", **row, "From": s.address(n) if n else OTHER}
        for n in range(count)
    )


def test_etherscans_other_pages_and_nft_downloads():
    plain = {"Txn Fee": None, "Amount": None}
    internal = page(**{"Txn Fee": None}).replace("Transaction Hash", "Parent Transaction Hash")
    assert moves(internal) == ["internal 190 ETH"]
    assert moves(page(**plain, Type="ERC-721", Item="Cat #7")) == ["token 1 None"]
    assert moves(page(**plain | {"Amount": "1,900.5"})) == ["token 1900.5 None"]
    nft = {"Txhash": HASH, "Blockno": BLOCK, "From": OTHER, "To": OWNER, "ContractAddress": NFT}
    nft |= {"TokenName": "Cat", "Token ID": 7, "Type": "1155", "Quantity": 3}
    assert moves(s.as_csv([nft, nft | {"Type": "721"}])) == [f"token 1 {NFT}", f"token 3 {NFT}"]


def test_name_tags_are_kept():
    assert read(page()).names == {OTHER: "Binance 14"}


@pytest.mark.parametrize(
    ("content", "chain", "coin"),
    [
        (page(Amount="190 POL"), None, "POL"),
        (page(Amount="190 MATIC"), "polygon", "POL"),
        (page(Amount="190 NEW"), None, "NEW"),
        (page(Amount="190 NEW"), 987_654, "NEW"),
        (page(Amount="190"), "bnb", "BNB"),
        (page(Amount="190", Asset="BNB"), None, "BNB"),
        (page(Amount="190", Chain="Polygon"), None, "POL"),
    ],
)
def test_an_amount_is_in_its_chains_own_coin(content, chain, coin):
    assert moves(content, chain=chain) == [f"normal 190 {coin}"]
    assert read(content, chain=chain).transfers["asset"].to_list() == ["ETH"]


def test_two_chains_are_refused_unless_one_is_chosen():
    both = case("routescan_txs.csv").replace('"43114"', '"137"', 1)
    for contents, chain in (
        ([both], None),
        ([page(), page(Amount="190 POL")], None),
        ([page(), CASES / "routescan_txs.csv"], None),
        ([page()], "polygon"),
        ([page(Blockno=36_619_717, **{"DateTime (UTC)": "2025-10-09 16:53:01"})], "optimism"),
    ):
        with pytest.raises(chainsieve.InputError, match="two chains"):
            read(*contents, chain=chain)
    assert moves(both, chain="polygon") == ["normal 120 POL"]
    assert "export: rows from other chains left out: 1" in read(both, chain="polygon").notes


def test_blocks_that_do_not_fit_the_chain_are_noted():
    arbitrum = page(Blockno=170_000_000)
    assert "give --chain" in read(arbitrum).notes[0]
    assert len(read(arbitrum, chain="arbitrum").notes) == 1
    assert "like Ethereum's" in read(arbitrum, page(), chain="arbitrum").notes[1]


def test_a_full_page_is_partial_until_another_file_goes_on_from_it():
    assert read(page(24)).partial == {}
    assert read(page(25)).partial == {OWNER: Cut.ROW_LIMIT}
    assert read(page(25), page(3)).partial == {OWNER: Cut.ROW_LIMIT}
    assert read(page(25), page(3, Blockno=BLOCK - 9)).partial == {}


def test_a_reply_with_a_cursor_is_partial_without_its_last_page():
    first = moralis_history() | {"cursor": "more"}
    assert read(first).partial == {OWNER: Cut.ROW_LIMIT}
    assert read([first, moralis_history(hash="0x" + "cd" * 32)]).partial == {}


def api_row(**changes):
    row = {"hash": HASH, "blockNumber": BLOCK, "timeStamp": 1_705_173_443, "from": OTHER}
    return row | {"to": OWNER, "value": HALF, "isError": "0", "contractAddress": ""} | changes


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (page(Asset="Tether USD(USDT)", Amount="190"), "Asset"),
        (page(Type="ERC-20"), "Type"),
        (page(Type="Approval"), "Type"),
        (page(Amount="$190.00"), "Amount"),
        (page(Amount="190 USD"), "Amount"),
        (page(Status="1"), "Status"),
        (page(Amount=HALF), "Amount"),
        (page(2).replace("190 ETH", "190 USDT", 1), "Amount"),
        (page().replace("DateTime (UTC)", "DateTime (Local)"), r"DateTime \(Local\)"),
        (case("advanced_filter.csv").replace("Internal Tx", "Bridge"), "Type"),
        (case("scan_ftm.csv").replace("(FTM)", "(USD)", 2), r"Value_IN\(USD\)"),
        (s.as_csv([api_row(currency="USDC")]), "currency"),
        (s.as_csv([api_row(type="erc20")]), "type"),
        (s.as_csv([api_row(timeStamp="1.71E+09")]), "timeStamp"),
        (s.as_csv([api_row(tokenDecimal="")]), "contractAddress"),
        ([api_row(legs=[{"from": OTHER}])], "legs"),
        ({"accounts": [{"address": OTHER}], "transactions": [api_row()]}, "address"),
        ([api_row(assetTransfers=[{"from": OTHER}])], "assetTransfers"),
        (s.as_csv([api_row(erc20_transfers=[{"from": OTHER}])]), "erc20_transfers"),
        ({"transactions": [api_row()], "swaps": [{"sold": 1}]}, "sold"),
        ([{"sender": OTHER, "amount": 1, "items": []}], "sender"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_column_that_is_not_understood_is_named(content, column):
    with pytest.raises(chainsieve.InputError, match=column):
        read(content)


def test_a_column_that_changes_nothing_is_no_obstacle():
    extra = {"Category": "Salary", "Type": "IN", "Date": "Jan 2024", "customer_id": 7}
    assert moves(page(**extra)) == ["normal 190 ETH"]
    assert moves(s.as_csv([api_row(txn_fee="0.1")])) == ["normal 0.5 ETH"]


def test_payments_between_other_parties_under_one_hash_all_stay():
    assert len(moves([api_row(), api_row(to=ROUTER), api_row()])) == 2


def test_real_blocks_and_traces_of_other_chains(data):
    folder = data / "other_chains"
    polygon = read(folder / "polygon_block.json", folder / "polygon_receipts.json")
    assert polygon.network.coin == "POL"
    assert "0x" + "0" * 36 + "1010" not in polygon.transfers["asset"]
    traces = json.loads((folder / "arbitrum_parity_traces.json").read_text())
    assert read(traces, chain="arbitrum").transfers.height == len(traces)


def test_ether_in_a_row_typed_as_a_token_is_ether_if_it_has_a_price():
    export = case("advanced_filter.csv").replace('"Tx","Transfer"', '"ERC-20","Transfer"')
    assert moves(export) == RIGHT["advanced_filter.csv"]
    assert "token 1.5 None" in moves(export.replace("$3,900.00", "$0.00"))


@pytest.mark.parametrize(
    ("columns", "right"),
    [
        ({"nonce": 1, "value": 5, "value_precise": 5, "tx_fee": 0.01}, "normal 5 ETH"),
        ({"address": USDT, "event_type": "ERC-20", "quantity": 5_000_000}, f"token 5 {USDT}"),
        (
            {"block_time": WHEN, "token_standard": "erc20", "contract_address": USDT}
            | {"symbol": "USDT", "amount": 5},
            f"token 5 {USDT}",
        ),
    ],
)
def test_warehouses_each_count_in_their_own_unit(columns, right):
    row = {"tx_hash": HASH, "block_timestamp": WHEN, "from_address": OTHER, "to_address": OWNER}
    assert moves(s.as_csv([row | columns])) == [right]


def test_a_transaction_that_blockscout_saw_replaced_is_counted_and_left_out():
    reply = json.loads(case("blockscout_v2.json"))
    never_mined = {"hash": HASH, "status": "error", "result": "dropped/replaced", "timestamp": None}
    reply["items"].append(reply["items"][0] | never_mined)
    assert moves(reply) == ["normal 0.5 ETH"]
    assert "export: pending or dropped transactions left out: 1" in read(reply).notes
