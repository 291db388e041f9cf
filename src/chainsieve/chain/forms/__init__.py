"""The functions whose calldata is understood. Each module holds a table, by signature."""

from chainsieve.chain.abi import Form
from chainsieve.chain.abi_encoding import selector_of
from chainsieve.chain.forms import accounts, control, permit2, relays, safe, tokens

SIGNATURES: dict[str, Form] = {
    **tokens.FORMS,
    **permit2.FORMS,
    **accounts.FORMS,
    **safe.FORMS,
    **control.FORMS,
    **relays.FORMS,
}
FORMS = {selector_of(signature): form for signature, form in SIGNATURES.items()}
ADDRESS_FIRST = frozenset(
    selector_of(signature)
    for signature in SIGNATURES
    if signature.partition("(")[2].startswith(("address,", "address)"))
)
"""The selectors of the functions whose first argument is an address."""
