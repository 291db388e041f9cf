"""The cases that the guard gets wrong, and why. Each is a strict xfail."""

_LIKE_A_PRESALE = "it records its payer, though only the owner can be paid"
_ORDERED = "a payment that its payer ordered is remembered as a drain"

MISSED = {
    "bait/balance_that_cannot_be_withdrawn": _LIKE_A_PRESALE,
    "bait/presale": _LIKE_A_PRESALE,
    "accounts/calls_that_approve_spend_and_revoke": "a log may come from any call of a batch",
    "accounts/safe_module": "a module that obeys a stranger gets the same warning as any other",
    "approvals/permit_to_a_relayer": "the code checks a signature, but not that it is the holder's",
    "approvals/whose_forwarder": "the trusted forwarder is a stranger's wallet",
    "bait/wheel_or_lottery": "the code can pay the player, but on a roll that never comes",
    "delegations/to_code_that_a_stranger_picks": "a second contract names the code that is run",
    "evasion/switch_in_a_second_contract": "the owner's switch is in a second contract",
    "orders/paid_in_a_worthless_token": "the price is in a token that has no market",
}
FALSE_ALARMS = {
    "delegations/to_a_hashed_sponsor_or_a_guardian": "the wallet's own guardian adds the keys",
    "drains/charged_subscriber": _ORDERED,
    "drains/relayed_payment": _ORDERED,
}
