"""The rules, one a file. A new rule needs a line here and its two cases in the tests."""

from chainsieve.screening.rules import (
    account_takeover,
    bait,
    diverted_proceeds,
    drain,
    fake_token,
    flash_loan,
    gas_burst,
    listed_address,
    look_alike,
    lost_transfer,
    malicious_contract,
    not_screened,
    poisoning_transfer,
    ponzi_contract,
    risky_account,
    risky_approval,
    simulation_evasion,
    unreadable_message,
    unsellable_token,
    wallet_emptied,
    will_revert,
)

RULES = {
    rule.id: rule
    for rule in (
        listed_address.RULE,
        look_alike.RULE,
        risky_account.RULE,
        ponzi_contract.RULE,
        malicious_contract.RULE,
        risky_approval.RULE,
        account_takeover.RULE,
        bait.RULE,
        simulation_evasion.RULE,
        diverted_proceeds.RULE,
        unsellable_token.RULE,
        fake_token.RULE,
        lost_transfer.RULE,
        unreadable_message.RULE,
        drain.RULE,
        wallet_emptied.RULE,
        gas_burst.RULE,
        flash_loan.RULE,
        poisoning_transfer.RULE,
        will_revert.RULE,
        not_screened.RULE,
    )
}
