"""Every interface is asked about the same subjects."""

import pytest

from chainsieve.entities.store import AddressList, save_list
from chainsieve.service.web.access.tokens import Role, add_token
from tests import synthetic as s

THIEF, LISTED = s.address("thief"), s.address("listed")
NAMES = "phisher", "ordinary", "exposed", "allowed", "delegated", "fresh"
PHISHER, ORDINARY, EXPOSED, ALLOWED, DELEGATED, FRESH = map(s.address, NAMES)
HISTORIES = {
    PHISHER: s.phishing(PHISHER),
    ORDINARY: s.wallet(ORDINARY, 1),
    EXPOSED: [*s.wallet(EXPOSED, 2), s.pay(THIEF, EXPOSED, 500, 99)],
    ALLOWED: s.phishing(ALLOWED, 3),
    LISTED: s.wallet(LISTED, 4),
    DELEGATED: s.wallet(DELEGATED, 5),
    FRESH: [s.pay(s.address("friend"), FRESH, 1, 0)],
}
VERDICTS = dict.fromkeys(HISTORIES, "high") | {ORDINARY: "low", ALLOWED: "low", FRESH: "unknown"}


def by_address(rows):
    return {row["address"]: row["verdict"] for row in rows}


@pytest.mark.parametrize("server", ["etherscan"], indirect=True)
def test_score_check_screen_the_api_and_the_guard_agree(cli, server, chain, start, tmp_path):
    save_list(AddressList.of("ofac", "block", [THIEF, LISTED]))
    save_list(AddressList.of("ours", "allow", [ALLOWED]))
    chain.request("anvil_setCode", DELEGATED, f"0xef0100{THIEF[2:]}")
    exports = []
    for owner, transfers in HISTORIES.items():
        server.rows["txlist"] += [row | {"contractAddress": ""} for row in s.api_rows(transfers)]
        exports.append(tmp_path / f"export-{owner}.csv")
        exports[-1].write_text(s.as_csv(s.etherscan_rows(transfers, owner)))
    on_node = "--node", chain.url, "--chain", chain.chain_id(), "--format", "json"

    # An export says nothing of code, so it alone cannot show the delegation.
    from_exports = VERDICTS | {DELEGATED: "low"}
    assert by_address(cli("score", *exports, "--format", "json").rows) == from_exports
    assert by_address(cli("check", *HISTORIES, *on_node).rows) == VERDICTS

    guard = start(explorer_url=server.url)
    headers = {"authorization": f"Bearer {add_token(guard.service.store, 'test', Role.ADMIN)}"}
    files = [("files", (path.name, path.read_bytes())) for path in exports]
    uploaded = guard.http.post("/api/v1/histories", files=files, headers=headers).json()
    assert by_address(uploaded["items"]) == from_exports
    asked = guard.http.post("/api/v1/addresses", json={"addresses": [*HISTORIES]}, headers=headers)
    assert by_address(asked.json()["items"]) == VERDICTS

    payments = [chain.sign(chain.wallet(f"payer of {payee}"), payee, 10**17) for payee in HISTORIES]
    stopped = [verdict == "high" for verdict in VERDICTS.values()]
    (tmp_path / "payments.txt").write_text("\n".join(payments))
    histories = [option for path in exports for option in ("--history", path)]
    screened = cli("screen", tmp_path / "payments.txt", *histories, *on_node).rows
    assert [row["action"] in ("hold", "reject") for row in screened] == stopped
    assert [guard.submit(raw) != "forward" for raw in payments] == stopped
