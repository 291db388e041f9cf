import csv
import gzip
import io
from itertools import product

import pytest
from prometheus_client.parser import text_string_to_metric_families

from chainsieve.contracts.samples import sample
from chainsieve.entities.store import put_entry
from chainsieve.service.store import queries
from chainsieve.service.store.columns import packed
from tests.console.support import ETHER, MARKUP, alert, hash_, hold_a_payment, store_accounts
from tests.explorer.fake import FakeExplorer, address
from tests.explorer.test_check import OWNER, collect_and_sweep
from tests.service.support import eventually


def post(client, path, **json):
    return client.post(f"/api/v1{path}", json=json)


def test_a_hold_is_released_once_and_overturns_its_alert(serve, chain, location):
    web = serve(node=chain.url, store=location)
    _, _, hold = hold_a_payment(web, chain)
    for path in "/", f"/transaction/{hold['hash']}", "/api/v1/holds", "/api/v1/holds.csv":
        assert hold["raw"][-60:] not in web.admin.get(path).raise_for_status().text
    assert not chain.knows(hold["hash"])
    released = post(web.reviewer, f"/holds/{hold['hash']}/release", note="phoned them").json()
    assert (released["state"], released["note"]) == ("released", "phoned them")
    assert chain.knows(hold["hash"])
    for verb in "release", "reject":
        assert post(web.reviewer, f"/holds/{hold['hash']}/{verb}").status_code == 409
    assert post(web.reviewer, f"/holds/{hash_(1)}/release").status_code == 404
    overview = web.get("/overview")
    shares = {rule["rule"]: rule["overturned_share"] for rule in overview["rules"]}
    assert shares[hold["findings"][0]["id"]] == 1
    assert overview["last_day"]["released"] == 1
    assert web.get("/labels")["items"] == []


def test_a_list_edit_acts_on_the_very_next_transaction(serve, chain):
    web = serve(node=chain.url)
    wallet, copy, hold = hold_a_payment(web, chain)
    assert post(web.reviewer, f"/holds/{hold['hash']}/reject").json()["state"] == "rejected"
    web.reviewer.put(f"/api/v1/lists/reviewers-block/{copy}").raise_for_status()
    assert web.submit(chain.sign(wallet, copy, 2 * ETHER)) == "reject"
    web.reviewer.put(f"/api/v1/lists/reviewers-allow/{copy}").raise_for_status()
    assert web.submit(chain.sign(wallet, copy, 3 * ETHER)) == "forward"
    steps = web.get("/decisions", hash=copy)["items"]
    assert [step["action"] for step in steps] == ["allow-listed", "block-listed"]
    assert not chain.knows(hold["hash"])


def test_allowing_what_another_list_blocks_is_refused(web):
    for number in range(3):
        put_entry("sanctions", "block", address(number))
    web.service.refresh_lists()
    refused = web.reviewer.put(f"/api/v1/lists/reviewers-allow/{address(1)}")
    assert (refused.status_code, "sanctions" in refused.text) == (409, True)
    first = web.get("/lists/sanctions", limit=2)
    rest = web.get("/lists/sanctions", after=first["next"])
    assert [e["address"] for e in first["items"] + rest["items"]] == list(map(address, range(3)))


def test_a_wallet_can_ask_before_signing(serve, chain):
    web = serve(node=chain.url)
    wallet, copy, hold = hold_a_payment(web, chain)
    unsigned = {"from": wallet.address, "to": copy, "value": hex(ETHER)}
    asked = post(web.reader, "/transactions", transaction=unsigned).json()
    assert (asked["action"], asked["hash"]) == ("hold", None)
    assert asked["summary"] == hold["summary"]
    harmless = chain.sign(wallet, address(5), 1)
    asked = post(web.reader, "/transactions", raw=harmless).json()
    assert asked["action"] == "forward"
    assert not chain.knows(asked["hash"])
    assert len(web.get("/holds")["items"]) == 1


def test_bytecode_and_a_deployed_contract_agree(serve, chain):
    web = serve(node=chain.url)
    code = sample("doubler")
    contract = chain.send(chain.wallet("deployer"), None, 0, code.creation)["contractAddress"]
    pasted = post(web.reader, "/bytecode", bytecode=code.runtime.hex()).json()
    (listed,) = eventually(lambda: web.get("/contracts")["items"])
    assert listed["address"] == contract
    assert pasted["verdict"] == listed["verdict"] == web.get(f"/addresses/{contract}")["verdict"]
    assert pasted["verdict"] in ("elevated", "high")


def test_addresses_are_looked_up_without_a_node(serve, cli):
    with FakeExplorer("blockscout") as explorer:
        collect_and_sweep(explorer)
        web = serve(explorer="blockscout", explorer_url=explorer.url, explorer_rate=1000)
        asked = [OWNER.upper(), address(4), OWNER]
        items = eventually(
            lambda: (
                (found := post(web.reader, "/addresses", addresses=asked).json()["items"])[0][
                    "score"
                ]
                and found
            )
        )
        options = "--explorer", "blockscout", "--explorer-url", explorer.url, "--rate", 1000
        (checked,) = cli("check", OWNER, *options, "--format", "json").rows
    assert [item["address"] for item in items] == [OWNER, address(4), OWNER]
    assert items[0]["score"] == pytest.approx(checked["score"])
    assert (items[1]["verdict"], items[1]["score"]) == ("unknown", None)
    assert post(web.reader, "/addresses", addresses=[OWNER] * 1001).status_code == 422


def test_a_failing_explorer_is_not_taken_for_an_empty_history(serve):
    with FakeExplorer(key="not the one that is set") as explorer:
        web = serve(explorer="etherscan", explorer_url=explorer.url, explorer_rate=1000)
        found = web.get(f"/addresses/{OWNER}")
    assert found["verdict"] == "unknown"
    assert "the history could not be fetched" in found["reasons"]


def test_an_upload_scores_as_the_command_does_and_can_be_kept(web, cli, pytestconfig):
    export = next((pytestconfig.rootpath / "examples").glob("*phish*.csv"))
    (expected,) = cli("score", export, "--format", "json").rows
    files = {"files": ("export.csv.gz", gzip.compress(export.read_bytes()))}
    (item,) = web.reader.post("/api/v1/histories", files=files).json()["items"]
    assert (item["verdict"], item["reasons"]) == (expected["verdict"], expected["reasons"])
    assert web.get(f"/addresses/{item['address']}")["verdict"] == "unknown"
    web.reviewer.post("/api/v1/histories?keep=true", files=files).raise_for_status()
    assert web.get(f"/addresses/{item['address']}")["verdict"] == expected["verdict"]
    bad = web.reader.post("/api/v1/histories", files={"files": ("notes.csv", b"a,b\n1,2\n")})
    assert (bad.status_code, "notes.csv" in bad.text) == (422, True)


def test_every_mix_of_filters_pages_through_exactly_its_alerts(serve, location):
    web = serve(store=location)
    for number in range(36):
        rule, severity = ("a", "b", "c")[number % 3], ("high", "elevated")[number % 2]
        alert(web.store, number, rule, severity, block=None if number % 5 else 1)
    for id_ in range(1, 36, 4):
        web.reviewer.put(f"/api/v1/alerts/{id_}/review", json={"review": "confirmed"})
    everything = web.get("/alerts")["items"]
    assert [each["id"] for each in everything] == list(range(36, 0, -1))
    choices = {"rule": ["b"], "severity": ["high"], "state": ["pending"], "address": [address(2)]}
    choices["review"] = ["open", "confirmed"]
    for values in product(*([None, *options] for options in choices.values())):
        chosen = {name: value for name, value in zip(choices, values, strict=True) if value}
        wanted = [
            e["id"] for e in everything if all((e[n] or "open") == v for n, v in chosen.items())
        ]
        found, page = [], {"next": 1000}
        while page["next"]:
            page = web.get("/alerts", **chosen, limit=4, before=page["next"])
            found += [each["id"] for each in page["items"]]
        assert found == wanted, chosen
    assert [each["id"] for each in web.get("/alerts", after=33)["items"]] == [34, 35, 36]


def test_an_export_has_every_row_and_no_formula(web, monkeypatch):
    monkeypatch.setattr(queries, "MOST_ITEMS", 2)
    for number in range(5):
        alert(web.store, number, sentence=MARKUP, block=number or None)
    rows = list(csv.DictReader(io.StringIO(web.reader.get("/api/v1/alerts.csv").text)))
    assert [row["sentence"] for row in rows] == [f"'{MARKUP}"] * 5
    assert rows[0]["time"].endswith("Z")
    for name in "holds", "labels", "contracts", "decisions":
        assert web.reader.get(f"/api/v1/{name}.csv").text.startswith("id,")


def test_labels_are_set_changed_and_removed(serve, location):
    web = serve(store=location)
    for number, label in (1, "fraud"), (2, "fraud"), (1, "ordinary"):
        web.reviewer.put(f"/api/v1/labels/{address(number)}", json={"label": label})
    assert [e["address"] for e in web.get("/labels", label="ordinary")["items"]] == [address(1)]
    removal = f"/api/v1/labels/{address(2)}"
    assert [web.reviewer.delete(removal).status_code for _ in range(2)] == [204, 404]
    assert web.reviewer.put(removal, json={"label": "fraud", "note": "\0"}).status_code == 422


def test_drift_shows_when_the_last_days_scores_differ(web):
    owners = [*map(packed, store_accounts(web.store, 200, 1, payers=(1, 2), gap=60, keeps=0))]
    model = web.service.account_scorer.model.id

    def alarm(shift):
        rows = [(model, i % 100 / 1000 + shift * (i >= 100), a) for i, a in enumerate(owners)]
        with web.store.writing() as connection:
            update = "UPDATE accounts SET model = ?, score = ? WHERE address = ?"
            web.store.execute_many(connection, update, rows)
            earlier = "UPDATE accounts SET scored = 1000 WHERE address = ?"
            web.store.execute_many(connection, earlier, [(a,) for a in owners[:100]])
        return web.get("/overview")["scores"]["drift"]["alarm"]

    assert web.get("/overview")["scores"]["drift"]["alarm"] is None
    assert (alarm(0), alarm(0.5)) == (False, True)


def test_metrics_and_readiness_follow_the_service(serve, relay, chain):
    web = serve(node=relay.origin)
    hold_a_payment(web, chain)
    families = text_string_to_metric_families(web.reader.get("/metrics").text)
    values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert values["chainsieve_holds_waiting",] == values["chainsieve_decisions_total", "hold"] == 1
    assert any(
        key[0] == "chainsieve_http_request_seconds_count" and "/holds" in key[1] for key in values
    )
    assert web.nobody.get("/readyz").status_code == 200
    relay.fault = lambda _: (502, b"")
    ready = web.nobody.get("/readyz")
    assert (ready.status_code, ready.json()["failing"]) == (503, ["node"])
    assert web.nobody.get("/healthz").status_code == 200
