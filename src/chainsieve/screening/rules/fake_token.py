"""A token that borrows the symbol of a well-known one."""

from collections.abc import Iterator

from chainsieve.chain.intents import Act
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.rule import Hit, Rule, Settings
from chainsieve.screening.symbols import imitated


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    coming = [back.asset for intent in case.intents for back in intent.returns]
    coming += (asset for account in case.accounts for asset in case.flows.gains(account))
    for asset in coming:
        token = case.facts.token(asset)
        if token and not case.is_trusted(asset) and (real := imitated(token.symbol, case.network)):
            sentence = f"the token {asset} that the signer gets calls itself {real}, and is a fake"
            yield Hit(Verdict.ELEVATED, asset, sentence, {"imitates": real})


RULE = Rule(
    "fake-token",
    fires="The signer gets a token that borrows a known token's symbol. `elevated`",
    near_miss="The real token",
    remedy="Treat it as worthless, and give nothing for it.",
    check=_check,
    judges_mined=False,
    acts=(Act.ORDER,),
    reads_effects=True,
    worst=Verdict.ELEVATED,
)
