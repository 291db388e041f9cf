"""The cases that the guard gets wrong, and why. Each is a strict xfail."""

_PLAIN_NAME = "bait is not held when its function has an ordinary name"
_INDIRECT_VICTIM = "the code takes from an address that is not among its arguments"
_RELAYED_PERMIT = "a deposit that is proved by a permit is taken for a drain"

MISSED = {
    "accounts/calls_to_a_farm": _PLAIN_NAME,
    "accounts/safe_signature_for_bait": _PLAIN_NAME,
    "approvals/operator_code": _INDIRECT_VICTIM,
    "bait/balance_that_cannot_be_withdrawn": _PLAIN_NAME,
    "bait/behind_a_proxy": _PLAIN_NAME,
    "bait/clone_or_name": _PLAIN_NAME,
    "bait/dust_or_bridge": _PLAIN_NAME,
    "bait/forwarder_or_wrapping": _PLAIN_NAME,
    "bait/mint": _PLAIN_NAME,
    "bait/token_farm": _PLAIN_NAME,
}
FALSE_ALARMS = {
    "approvals/permit_code": _RELAYED_PERMIT,
    "drains/spent_permit": _RELAYED_PERMIT,
}
