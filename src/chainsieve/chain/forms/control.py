"""Calls that change who controls an account."""

from chainsieve.chain.abi import Call, Form, Steps, Words
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.intents import Act, Intent


def _change(note: str, party_at: int | None = None) -> Form:
    """Where nobody gains by the change, the party is the account itself."""

    def read(w: Words, call: Call) -> Steps:
        party = ZERO_ADDRESS if party_at is None else w.address(party_at)
        yield Intent(
            Act.CONTROL, call.to if party == ZERO_ADDRESS else party, owner=call.to, note=note
        )

    return read


def _set_privilege(w: Words, call: Call) -> Steps:
    change = _change("adds a signer", 0) if w.number(1) else _change("removes a signer")
    yield from change(w, call)


FORMS: dict[str, Form] = {
    # Safe
    "addOwnerWithThreshold(address,uint256)": _change("adds an owner", 0),
    "swapOwner(address,address,address)": _change("replaces an owner", 2),
    "removeOwner(address,address,uint256)": _change("removes an owner"),
    "changeThreshold(uint256)": _change("changes how many owners must sign"),
    "enableModule(address)": _change("enables a module", 0),
    "disableModule(address,address)": _change("disables a module"),
    "setGuard(address)": _change("changes the guard", 0),
    "setModuleGuard(address)": _change("changes the module guard", 0),
    "setFallbackHandler(address)": _change("changes the fallback handler", 0),
    "changeMasterCopy(address)": _change("replaces the code", 0),
    # ERC-7579, Coinbase, Ambire
    "installModule(uint256,address,bytes)": _change("installs a module", 1),
    "uninstallModule(uint256,address,bytes)": _change("removes a module"),
    "addOwnerAddress(address)": _change("adds an owner", 0),
    "addOwnerPublicKey(bytes32,bytes32)": _change("adds a passkey as an owner"),
    "setAddrPrivilege(address,bytes32)": _set_privilege,
    # Owned contracts and proxies
    "transferOwnership(address)": _change("changes the owner", 0),
    "setOwner(address)": _change("changes the owner", 0),
    "changeAdmin(address)": _change("changes the administrator", 0),
    "upgradeTo(address)": _change("replaces the code", 0),
    "upgradeToAndCall(address,bytes)": _change("replaces the code", 0),
}
