"""The functions whose calldata is understood. Each module holds a table, by signature."""

from chainsieve.chain.abi import Form
from chainsieve.chain.encoding import keccak
from chainsieve.chain.forms import accounts, control, permit2, relays, safe, tokens


def _selector(signature: str) -> bytes:
    return keccak(signature.encode())[:4]


SIGNATURES: dict[str, Form] = {
    **tokens.FORMS,
    **permit2.FORMS,
    **accounts.FORMS,
    **safe.FORMS,
    **control.FORMS,
    **relays.FORMS,
}
FORMS = {_selector(signature): form for signature, form in SIGNATURES.items()}
ADDRESS_FIRST = frozenset(
    _selector(signature)
    for signature in SIGNATURES
    if signature.partition("(")[2].startswith(("address,", "address)"))
)
"""The selectors of the functions whose first argument is an address."""
