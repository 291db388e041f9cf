"""An account's own numbers in plain words: one sentence for each topic of features."""

from collections.abc import Callable, Mapping
from math import isnan

from chainsieve.accounts.features import MIN_EVENTS

Measures = Mapping[str, float]

NO_TRANSACTIONS = "its normal transactions were not supplied, and a verdict needs them"
NO_HISTORY = "no history: no transaction or token transfer of it is known"


def too_little_history(events: int) -> str:
    return (
        f"too little history: {events} of the {MIN_EVENTS} payments or signed transactions needed"
        " (dust and spam do not count)"
    )


def _count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}" if round(number) == 1 else f"{number:,.0f} {noun}s"


def _span(hours: float) -> str:
    if hours < 1.5:
        return _count(max(hours * 60, 1), "minute")
    if hours < 48:
        return _count(hours, "hour")
    return _count(hours / 24, "day") if hours < 24 * 730 else f"{hours / 8_766:.1f} years"


def ordinary(payments_in: int, small_payments_in: int, payments_out: int) -> str:
    """What a score below the thresholds rules out, and how much it rests on."""
    small = f" ({small_payments_in:,} too small to count)" if small_payments_in else ""
    return (
        "does not collect and pass on money as known fraud does, going by its "
        f"{_count(payments_in + small_payments_in, 'payment')} in{small} and {payments_out:,} out"
    )


def _small_aside(small: float) -> str:
    return f" (leaving out {small:,.0f} too small to count)" if small else ""


def _new_senders(m: Measures) -> str:
    day, week = m["new_senders_in_day"], m["new_senders_in_week"]
    if week < 2:
        return "never more than one new sender in a week"
    if day < 2:
        return f"{week:,.0f} new senders in its busiest week, never two in a day"
    busiest_day = f"{day:,.0f} new senders in its busiest day"
    return busiest_day if week == day else f"{busiest_day} and {week:,.0f} in its busiest week"


def _fan_in(m: Measures) -> str:
    if not m["senders"]:
        return "received no payment above dust"
    received = f"{_count(m['payments_in'], 'payment')} from {_count(m['senders'], 'sender')}"
    if m["senders"] > 1:
        received += f", of whom {m['one_off_senders']:,.0f} paid only once"
    return received + _small_aside(m["small_payments_in"])


def _payment_timing(m: Measures) -> str:
    if m["payments_in"] < 2:
        return ""
    arrived = f"{m['payments_in']:,.0f} payments arrived over {_span(m['inflow_days'] * 24)}"
    if (busiest := m["busiest_day_share"]) < 1:
        arrived += f", {busiest:.0%} of them within one day"
    return arrived + _small_aside(m["small_payments_in"])


def _amounts(m: Measures) -> str:
    payments, aside = m["payments_in"], _small_aside(m["small_payments_in"])
    if payments < 2:
        kind = "a round" if m["round_in_share"] else "not a round"
        return f"its only payment received is {kind} amount{aside}" if payments else ""
    return (
        f"{m['round_in_share'] * payments:,.0f} of {payments:,.0f} payments received are round"
        f" amounts, and the largest is {m['largest_in_share']:.0%} of the total{aside}"
    )


def _forwarding(m: Measures) -> str:
    forwarded = m["forwarded_share"]
    if isnan(forwarded):
        return ""
    if isnan(m["holding_hours"]):
        return "sent on nothing that it received"
    if forwarded > 1.05:
        return f"sent {forwarded:,.1f} times what it was paid directly"
    sent = f"sent on {min(forwarded, 1):.0%} of what it received"
    if m["within_hour_share"] >= 0.5:
        return f"{sent}, {m['within_hour_share']:.0%} within an hour"
    return f"{sent}, typically after {_span(m['holding_hours'])}"


def _sweeps(m: Measures) -> str:
    if not m["payments_out"]:
        return ""
    sweeps = round(m["sweep_share"] * m["payments_out"])
    if not sweeps:
        return "no payment out emptied the account"
    gathered = _count(m["payments_per_sweep"], "payment")
    if sweeps == 1:
        return f"was emptied once, after collecting {gathered}"
    times = "twice" if sweeps == 2 else f"{sweeps:,} times"
    return f"was emptied {times}, on average after collecting {gathered}"


def _fan_out(m: Measures) -> str:
    if not m["payments_out"]:
        return "made no payment"
    paid = f"made {_count(m['payments_out'], 'payment')} to {_count(m['recipients'], 'recipient')}"
    if m["recipients"] > 1:
        paid += f", {m['top_recipient_share']:.0%} of the value to one"
    if m["senders"] < 2:
        return paid
    repaid, senders = round(m["two_way_share"] * m["senders"]), _count(m["senders"], "sender")
    return f"{paid}, and paid back {repaid or 'none'} of the {senders} who paid more than dust"


def _contract_use(m: Measures) -> str:
    if not m["transactions_sent"]:
        return "signed no transaction"
    parts = [f"signed {_count(m['transactions_sent'], 'transaction')}"]
    if m["contracts_called"]:
        parts.append(
            f"{m['call_share']:.0%} of them calls to {_count(m['contracts_called'], 'contract')}"
        )
    if m["paid_call_share"] > 0:
        parts.append(f"with {m['paid_call_share']:.0%} of its ether payments made as calls")
    if m["contracts_created"]:
        parts.append(f"and created {_count(m['contracts_created'], 'contract')}")
    if len(parts) == 1:
        parts.append("all of them plain payments" if not m["failed_share"] else "with no calls")
    return ", ".join(parts)


def _contract(m: Measures) -> str:
    if m["called_in_share"] > 0:
        return f"{m['called_in_share']:.0%} of payments received were calls, as to a contract"
    return "is a contract" if m["is_contract"] else ""


def _tokens(m: Measures) -> str:
    if not m["tokens_sent"] + m["tokens_bought"] > 0:
        return ""
    if m["token_senders"]:
        passed = _count(m["tokens_passed_on"], "kind")
        return f"sent on {passed} of token given by {_count(m['token_senders'], 'sender')}"
    sent, bought = _count(m["tokens_sent"], "kind"), m["tokens_bought"]
    return f"sent {sent} of token and acquired {bought:,.0f} in its own transactions"


SENTENCES: dict[str, Callable[[Measures], str]] = {
    "new-senders": _new_senders,
    "fan-in": _fan_in,
    "payment-timing": _payment_timing,
    "amounts": _amounts,
    "forwarding": _forwarding,
    "sweeps": _sweeps,
    "fan-out": _fan_out,
    "contract-use": _contract_use,
    "contract": _contract,
    "tokens": _tokens,
}
"""By topic. An empty sentence means that there is nothing to say."""
