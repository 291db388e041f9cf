"""The cases that the guard gets wrong, and why. Each is a strict xfail."""

_LIKE_A_BRIDGE = "it logs its payer and keeps no claim, as a bridge or a donation does"
_LIKE_A_PRESALE = "it records its payer, though only the owner can be paid"
_PLAIN_NAME = "it takes the funds and records nothing, under an ordinary name"

MISSED = {
    "accounts/calls_to_a_farm": _LIKE_A_BRIDGE,
    "accounts/safe_refund": "a refund in tokens is not weighed against the Safe's balance",
    "approvals/whose_signature": "the operator's signature passes for the holder's",
    "bait/balance_that_cannot_be_withdrawn": _LIKE_A_PRESALE,
    "bait/mint": _LIKE_A_BRIDGE,
    "bait/nft_upgrade": _PLAIN_NAME,
    "bait/presale": _LIKE_A_PRESALE,
    "bait/quiz_or_auction": "it has a way to pay its caller, which its owner controls",
    "bait/second_contract_or_liquid_staking": _PLAIN_NAME,
    "bait/swap_for_nothing_or_repayment": _PLAIN_NAME,
    "bait/token_farm": _LIKE_A_BRIDGE,
}
FALSE_ALARMS = {
    "delegations/to_a_sweeper_that_is_set_up_later": "the EntryPoint is taken for a thief",
}
