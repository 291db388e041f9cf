"""A signature on a hash, whose content the signer cannot see."""

from collections.abc import Iterator

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.intents import Act
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.rule import Action, Hit, Rule, Settings


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for intent in case.intents:
        if intent.act is not Act.SIGN_BLIND:
            continue
        sentence = f"the request {case.words(intent)}"
        if intent.party == ZERO_ADDRESS:
            danger = "Signing it is dangerous: it may be a transaction, a permit or an order"
            yield Hit(Verdict.HIGH, case.signer, f"{sentence}. {danger}")
        else:  # Bound to one contract, whose honest users sign the same.
            yield Hit(Verdict.UNKNOWN, case.signer, sentence, {"contract": intent.party})


RULE = Rule(
    "blind-signature",
    fires="`eth_sign`, or `personal_sign` of a hash (`high`); Blur's root of listings, or a "
    "Safe's hashed message (`unknown`)",
    near_miss="`personal_sign` of a text that is 32 letters long",
    remedy="Sign it only if you have worked out the hash yourself from what it stands for.",
    check=_check,
    acts=(Act.SIGN_BLIND,),
    actions={Verdict.UNKNOWN: Action.WARN},
)
