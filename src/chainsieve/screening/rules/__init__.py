"""The rules, one a file. A new rule needs a line here and its two cases in the tests."""

from chainsieve.screening.rules import (
    flash_loan,
    gas_burst,
    listed_address,
    look_alike,
    not_screened,
    poisoning_transfer,
    ponzi_contract,
    risky_account,
    risky_approval,
    wallet_emptied,
)

RULES = {
    rule.id: rule
    for rule in (
        listed_address.RULE,
        look_alike.RULE,
        risky_account.RULE,
        ponzi_contract.RULE,
        risky_approval.RULE,
        wallet_emptied.RULE,
        gas_burst.RULE,
        flash_loan.RULE,
        poisoning_transfer.RULE,
        not_screened.RULE,  # Last, since it reports the look-ups that the others missed.
    )
}
