"""What a wallet is told when its transaction does not go through."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from chainsieve.findings import Verdict
from chainsieve.screening.decision import Decision
from chainsieve.screening.rule import Action
from chainsieve.service.guard.messages import REJECTED, Refusal
from chainsieve.service.store.holds import HoldState, HoldSummary

_SIGN_ANEW = "To try again, sign it with another gas price."
_ENDINGS = {
    HoldState.REJECTED: (
        "A reviewer rejected it. If that was a mistake, ask for its payee to be allow-listed "
        "and send it again, or sign it with another gas price for a new review."
    ),
    HoldState.EXPIRED: f"It was held, and expired without being released. {_SIGN_ANEW}",
    HoldState.REPLACED: f"It was held, and another transaction took its nonce. {_SIGN_ANEW}",
    HoldState.FAILED: f"It was released once, and the node did not take it. {_SIGN_ANEW}",
}


def _data(decision: Decision, action: Action) -> dict[str, Any]:
    return {
        "action": action,
        "hash": decision.request.hash,
        "verdict": decision.verdict,
        "reasons": [finding.sentence for finding in decision.findings],
        "findings": decision.findings,
        "remedies": list(dict.fromkeys(f.remedy for f in decision.findings if f.remedy)),
        "summary": decision.summary,
        "changes": decision.changes,
        "absent": decision.absent,
    }


def _why(decision: Decision) -> str:
    return f": {decision.findings[0].sentence}" if decision.findings else ""


def rejected(decision: Decision, remark: str = "") -> Refusal:
    message = f"transaction rejected{_why(decision)}. {remark} It was not sent."
    return Refusal(REJECTED, message.replace("  ", " "), _data(decision, Action.REJECT))


def unchecked(decision: Decision, missing: Sequence[str]) -> Refusal:
    data = _data(decision, Action.RETRY) | {"verdict": Verdict.UNKNOWN, "unchecked": missing}
    cause = f"the transaction could not be screened, for want of {'; '.join(missing[:3])}"
    return Refusal.retryable(cause, data=data)


def not_stored(decision: Decision) -> Refusal:
    cause = f"the transaction needs review, but could not be stored{_why(decision)}"
    return Refusal.retryable(cause, data=_data(decision, Action.RETRY))


def of_hold(decision: Decision, hold: HoldSummary, nonce: int) -> Refusal:
    """The answer to a transaction that is held, or once was."""
    state = HoldState(hold.state)
    if state is HoldState.HELD:
        until = datetime.fromtimestamp(hold.expires, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        coin = decision.case.network.coin
        cancel = f"To cancel it, send 0 {coin} to your own address with nonce {nonce}."
        if decision.request.transaction is None:
            cancel = "To cancel it, send another user operation with its nonce."
        message = (
            f"transaction held for review{_why(decision)}. It may still be sent, if a reviewer "
            f"releases it before {until}. {cancel}"
        )
        data = {"may_still_be_sent": True, "expires": until, "nonce": nonce, "cancel": cancel}
        return Refusal(REJECTED, message, _data(decision, Action.HOLD) | data | {"state": state})
    if state in _ENDINGS:
        refusal = rejected(decision, _ENDINGS[state])
    else:
        message = "this transaction has been released already: ask for its receipt"
        refusal = Refusal(REJECTED, message, _data(decision, Action.FORWARD))
    refusal.data["state"] = state
    return refusal
