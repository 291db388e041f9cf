"""The cases that the guard gets wrong, and why. Each is a strict xfail."""

_LIKE_A_PRESALE = "it records its payer, though only the owner can be paid"
_SHARES_TO_ANOTHER = "the pool's shares go to the owner, and the signer gets only the change"
_SPLIT_AND_GONE = "all of a token is passed on to the owner and to an address in the calldata"
_ORDERED = "a payment that its payer ordered is remembered as a drain"

MISSED = {
    "bait/balance_that_cannot_be_withdrawn": _LIKE_A_PRESALE,
    "bait/presale": _LIKE_A_PRESALE,
    "accounts/calls_that_approve_spend_and_revoke": _SPLIT_AND_GONE,
    "accounts/operation_that_zaps": _SHARES_TO_ANOTHER,
    "accounts/safe_module": "a module that obeys a stranger gets the same warning as any other",
    "approvals/permit_to_a_relayer": "the code checks a signature, but not that it is the holder's",
    "approvals/whose_forwarder": "the trusted forwarder is a stranger's wallet",
    "bait/trading_bot_or_invoice": "the ether goes to an address computed from two stored words",
    "bait/validation_or_vested_sale": _SPLIT_AND_GONE,
    "bait/wheel_or_lottery": "the code can pay the player, but on a roll that never comes",
    "delegations/swept_wallet_on_a_payroll": "the swept wallet is paid only inside the call",
    "delegations/to_code_that_a_stranger_picks": "a second contract names the code that is run",
    "evasion/switch_in_a_second_contract": "the owner's switch is in a second contract",
    "losses/purchase_for_address_zero": "the pool sends the tokens to address zero, not the signer",
    "losses/to_their_own_contract_on_a_payroll": "the transfer is made inside the call",
    "orders/paid_in_a_worthless_token": "the price is in a token that has no market",
    "proceeds/liquidity_removed": "the shares are burnt, and both assets go to a stranger",
    "proceeds/zap": _SHARES_TO_ANOTHER,
}
FALSE_ALARMS = {
    "delegations/to_a_hashed_sponsor_or_a_guardian": "the wallet's own guardian adds the keys",
    "drains/charged_subscriber": _ORDERED,
    "drains/relayed_payment": _ORDERED,
}
