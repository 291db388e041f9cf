"""A token that borrows the symbol of a well-known one."""

from collections.abc import Iterator

from chainsieve.chain.intents import Act
from chainsieve.chain.tokens import ETHER
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.facts import Question, Topic
from chainsieve.screening.rule import Hit, Rule, Settings
from chainsieve.screening.symbols import imitated


def _fakes(case: Case) -> Iterator[tuple[str, str]]:
    """Each fake that the signer gets, and the address of what it passes for."""
    coming = [back.asset for intent in case.intents for back in intent.returns]
    coming += (asset for account in case.accounts for asset in case.flows.gains(account))
    for asset in dict.fromkeys(coming):
        token = case.facts.token(asset)
        if token and not case.is_trusted(asset) and (real := imitated(token.symbol, case.network)):
            yield (
                asset,
                next(at for at, known in case.network.tokens.items() if known.symbol == real),
            )


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    return (Question(Topic.CODE, real) for _, real in _fakes(case) if real != ETHER)


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    gives = Act.ORDER in case.acts or any(map(case.flows.losses, case.accounts))
    for asset, real in _fakes(case):
        symbol, code = case.network.tokens[real].symbol, case.code(real)
        # A test chain may lack the real one, and then has only stand-ins.
        is_sure = gives and code is not None and code.is_contract
        sentence = f"the token {asset} that the signer gets calls itself {symbol}, and is a fake"
        yield Hit(
            Verdict.HIGH if is_sure else Verdict.ELEVATED, asset, sentence, {"imitates": symbol}
        )


RULE = Rule(
    "fake-token",
    fires="The signer gets a token that borrows a known token's symbol. `high` if it gives "
    "something for it, or else `elevated`",
    near_miss="The real token",
    remedy="Treat it as worthless, and give nothing for it.",
    check=_check,
    judges_mined=False,
    acts=(Act.ORDER,),
    reads_effects=True,
    needs=_needs,
)
