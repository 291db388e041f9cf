"""Money is about to go into a Ponzi scheme, or one is being deployed (Onu et al.)."""

from collections.abc import Iterator

from chainsieve.chain.intents import Act
from chainsieve.screening.case import Case
from chainsieve.screening.rule import Hit, Rule, Settings
from chainsieve.screening.trusted_code import PONZI, code_hit, code_needs, trusted_code

ID = "ponzi-contract"


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for _, address, subject, assessment in trusted_code(case):
        if hit := code_hit(assessment, address, subject, (PONZI,)):
            yield hit


RULE = Rule(
    ID,
    fires="The code being deployed, or that of a payee, spender or delegate, is a Ponzi scheme",
    near_miss="A call that pays the scheme nothing, such as a withdrawal",
    remedy="Put nothing in: it pays earlier depositors out of later deposits.",
    check=_check,
    acts=(Act.PAY, Act.APPROVE, Act.DELEGATE, Act.DEPLOY),
    reads_effects=True,
    needs=code_needs,
)
