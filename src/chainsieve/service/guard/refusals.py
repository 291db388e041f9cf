"""What a wallet is told when its transaction does not go through."""

from datetime import UTC, datetime
from typing import Any

from chainsieve.screening.rule import Action
from chainsieve.screening.screener import Decision
from chainsieve.service.guard.messages import REJECTED, Refusal
from chainsieve.service.store.holds import HoldState, HoldSummary

_SIGN_ANEW = "To try again, sign it with another gas price."
_ENDINGS = {
    HoldState.REJECTED: "A reviewer rejected it.",
    HoldState.EXPIRED: f"It was held, and expired without being released. {_SIGN_ANEW}",
    HoldState.REPLACED: f"It was held, and another transaction took its nonce. {_SIGN_ANEW}",
    HoldState.FAILED: f"It was released once, and the node did not take it. {_SIGN_ANEW}",
}


def _data(decision: Decision, action: Action) -> dict[str, Any]:
    return {
        "action": action,
        "hash": decision.transaction.hash,
        "verdict": decision.verdict,
        "reasons": [finding.sentence for finding in decision.findings],
        "findings": decision.findings,
    }


def _why(decision: Decision) -> str:
    return f": {decision.findings[0].sentence}" if decision.findings else ""


def rejected(decision: Decision, remark: str = "") -> Refusal:
    message = f"transaction rejected{_why(decision)}. {remark} It was not sent."
    return Refusal(REJECTED, message.replace("  ", " "), _data(decision, Action.REJECT))


def of_hold(decision: Decision, hold: HoldSummary) -> Refusal:
    """The answer to a transaction that is held, or once was."""
    state, nonce = HoldState(hold.state), decision.transaction.nonce
    if state is HoldState.HELD:
        until = datetime.fromtimestamp(hold.expires, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        cancel = f"To cancel it, send 0 ETH to your own address with nonce {nonce}."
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
