"""The loops that measure accounts. Everything here runs interpreted or compiled (see `kernels`).

They call each other, so they share a file: Numba's cache watches only a kernel's own.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainsieve.accounts.feature_names import MEASURE_NAMES
from chainsieve.kernels import kernel

Array = NDArray[Any]

HOUR = 3_600
DAY = 24 * HOUR

DUST_ETHER = 0.002
"""Anyone can send this much to anyone, so a payment that is no larger counts for nothing."""
DUST_SHARE = 0.001
"""Nor does one that is this small beside the largest that the account received."""
TOKEN_DUST_SHARE = 0.02
"""Nor does a token transfer this small beside the most of that token that the account sent."""
SWEEP_SHARE = 0.9

# Bits of a transfer's `flags`.
TOKEN = 1
FAILED = 2
CALL = 4
CALL_UNKNOWN = 8
CREATES = 16
SIGNED_BY_SENDER = 32
SIGNED_BY_RECIPIENT = 64

TRANSFER = np.dtype(
    [("time", "i8"), ("ether", "f8"), ("quantity", "f4")]
    + [(name, "i4") for name in ("party", "token", "flags")]
)
"""A transfer as one account sees it. `ether` is its worth, or 0 for a token of unknown worth."""

HOLDING = np.dtype(
    [("last_sent", "i8"), ("most_sent", "f8")]
    + [(name, "i4") for name in ("sent_by", "bought_by", "passed_by")]
)
"""What accounts did with a token. The `_by` fields name the last account to do so."""

PARTY = np.dtype(
    [(name, "f8") for name in ("paid_in", "paid_out")]
    + [(name, "i4") for name in ("ins", "outs", "calls", "account")]
    + [(name, "i4") for name in ("gave_tokens", "paid_round")]
)
"""Running totals for a counterparty, valid while `account` is the one being measured."""

MEASURES = np.dtype([(name, "f8") for name in MEASURE_NAMES])


@kernel()
def share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


@kernel()
def coarse_share(part: float, whole: float) -> float:
    """To the nearest 1%. Finer than that, money out over money in shows the era's gas price."""
    return float(np.floor(share(part, whole) * 100 + 0.5)) / 100


@kernel()
def digits_of(amount: float) -> int:
    """An amount's significant digits, or 7 if more. People type few; programs leave many."""
    while amount < 99_999.999_9:
        amount *= 10.0
    while amount > 999_999.999:
        amount /= 10.0
    nearest = int(amount + 0.5)
    if abs(amount - nearest) > 1.5e-12 * amount:
        return 7
    digits = 6
    while nearest % 10 == 0:
        nearest //= 10
        digits -= 1
    return digits


@kernel()
def party_of(parties: Array, party: int, account: int) -> Any:
    totals = parties[party]
    if totals["account"] != account + 1:
        totals["account"] = account + 1
        totals["paid_in"] = totals["paid_out"] = 0.0
        totals["ins"] = totals["outs"] = totals["calls"] = 0
        totals["gave_tokens"] = totals["paid_round"] = 0
    return totals


@kernel()
def measure_tokens(
    incoming: Array, outgoing: Array, account: int, parties: Array, holdings: Array, m: Any
) -> None:
    """Only tokens that the account itself sent or asked for count. Spam is neither."""
    sent = bought = passed = senders = 0
    stamp = account + 1
    for entry in outgoing:
        if entry["flags"] & SIGNED_BY_SENDER and entry["quantity"] > 0:
            holding = holdings[entry["token"]]
            if holding["sent_by"] != stamp:
                holding["sent_by"] = stamp
                holding["most_sent"] = 0.0
                sent += 1
            holding["last_sent"] = entry["time"]
            holding["most_sent"] = max(holding["most_sent"], entry["quantity"])
    for entry in incoming:
        if not entry["flags"] & TOKEN:
            continue
        holding = holdings[entry["token"]]
        if entry["flags"] & SIGNED_BY_RECIPIENT:
            bought += 1 if holding["bought_by"] != stamp else 0
            holding["bought_by"] = stamp
        elif (
            holding["sent_by"] == stamp
            and entry["time"] <= holding["last_sent"]
            and entry["quantity"] > TOKEN_DUST_SHARE * holding["most_sent"]
            and (entry["ether"] == 0 or entry["ether"] > DUST_ETHER)
        ):
            passed += 1 if holding["passed_by"] != stamp else 0
            holding["passed_by"] = stamp
            totals = party_of(parties, entry["party"], account)
            senders += 0 if totals["gave_tokens"] else 1
            totals["gave_tokens"] = 1
    m["tokens_sent"] = sent
    m["tokens_bought"] = bought
    m["tokens_passed_on"] = passed
    m["token_senders"] = senders


@kernel()
def keep_payments_in(incoming: Array, account: int, m: Any) -> int:
    """Move real payments to the front and count them. What anyone could force is left out."""
    largest = 0.0
    kept = 0
    m["is_contract"] = 0.0
    for index in range(len(incoming)):
        entry = incoming[index]
        if entry["flags"] & (CREATES | FAILED) == CREATES:
            m["is_contract"] = 1.0
        # Tokens that arrive in the account's own transaction are a trade, not a payment.
        if not entry["flags"] & (FAILED | SIGNED_BY_RECIPIENT) and entry["party"] != account:
            largest = max(largest, entry["ether"])
            incoming[kept] = entry
            kept += 1
    floor = max(DUST_ETHER, DUST_SHARE * largest)
    payments = small = 0
    for index in range(kept):
        if incoming[index]["ether"] > floor:
            incoming[payments] = incoming[index]
            payments += 1
        elif incoming[index]["ether"] > 0:
            small += 1
    m["small_payments_in"] = small
    return payments


@kernel()
def keep_payments_out(outgoing: Array, account: int, parties: Array, m: Any) -> int:
    """Measure what the account signed; then move its payments to the front and count them."""
    signed = calls = contracts = failed = created = paid = paid_calls = unknown = 0
    kept = 0
    for index in range(len(outgoing)):
        entry = outgoing[index]
        flags = entry["flags"]
        pays = entry["ether"] > 0 and not flags & FAILED and entry["party"] != account
        if flags & TOKEN:
            # Anyone can forge an empty transfer out of an account, but not one of real worth.
            pays = pays and entry["ether"] > DUST_ETHER
        else:
            signed += 1
            failed += 1 if flags & FAILED else 0
            if flags & CREATES:
                created += 1
            elif entry["ether"] == 0 and entry["party"] != account:
                calls += 1
                totals = party_of(parties, entry["party"], account)
                contracts += 0 if totals["calls"] else 1
                totals["calls"] += 1
            elif pays:
                paid += 1
                paid_calls += 1 if flags & CALL else 0
                unknown += 1 if flags & CALL_UNKNOWN else 0
        if pays:
            outgoing[kept] = entry
            kept += 1
    m["transactions_sent"] = signed
    m["call_share"] = share(calls, signed)
    m["contracts_called"] = contracts
    m["paid_call_share"] = share(paid_calls, paid - unknown)
    m["failed_share"] = share(failed, signed)
    m["contracts_created"] = created
    return kept


@kernel()
def measure_parties(
    ins: Array, outs: Array, account: int, parties: Array, arrivals: Array, m: Any
) -> int:
    """Fan-in and fan-out. Fills `arrivals` with when each sender first paid, and counts them."""
    senders = repeaters = most_payments = recipients = repeat_recipients = two_way = 0
    total_in = total_out = top_in = top_out = 0.0
    before_out = 0
    for entry in ins:
        totals = party_of(parties, entry["party"], account)
        if totals["ins"] == 0:
            arrivals[senders] = entry["time"]
            senders += 1
            before_out += 1 if len(outs) == 0 or entry["time"] <= outs[0]["time"] else 0
        repeaters += 1 if totals["ins"] == 1 else 0
        totals["ins"] += 1
        totals["paid_in"] += entry["ether"]
        total_in += entry["ether"]
        most_payments = max(most_payments, totals["ins"])
        top_in = max(top_in, totals["paid_in"])
    for entry in outs:
        totals = party_of(parties, entry["party"], account)
        if totals["outs"] == 0:
            recipients += 1
            two_way += 1 if totals["ins"] else 0
        repeat_recipients += 1 if totals["outs"] == 1 else 0
        totals["outs"] += 1
        totals["paid_out"] += entry["ether"]
        total_out += entry["ether"]
        top_out = max(top_out, totals["paid_out"])
    m["payments_in"] = len(ins)
    m["senders"] = senders
    m["one_off_senders"] = senders - repeaters
    m["one_off_share"] = share(senders - repeaters, len(ins))
    m["repeat_share"] = share(most_payments, len(ins))
    m["top_sender_share"] = share(top_in, total_in)
    m["senders_before_out"] = before_out
    m["payments_out"] = len(outs)
    m["recipients"] = recipients
    m["one_off_recipient_share"] = share(recipients - repeat_recipients, len(outs))
    m["top_recipient_share"] = share(top_out, total_out)
    m["two_way_share"] = share(two_way, senders)
    m["senders_per_recipient"] = senders / max(recipients, 1)
    m["ether_in"] = total_in
    m["forwarded_share"] = coarse_share(total_out, total_in)
    m["out_to_in_size"] = coarse_share(total_out * len(ins), total_in * len(outs))
    return senders


@kernel()
def most_within(times: Array, seconds: int) -> int:
    """The most of these sorted times that fit in a window of this length."""
    start = most = 0
    for end in range(len(times)):
        while times[end] - times[start] >= seconds:
            start += 1
        most = max(most, end - start + 1)
    return most


@kernel()
def gaps(times: Array) -> tuple[float, float, float, float]:
    """Of the gaps between sorted times: the typical one in hours (a geometric mean), their spread
    and the mean step from one to the next (both in log units), and the longest one's share.
    """
    count = len(times) - 1
    if count < 1:
        return math.nan, math.nan, math.nan, math.nan
    total = squares = steps = previous = 0.0
    longest = 0
    for index in range(count):
        seconds = times[index + 1] - times[index]
        longest = max(longest, seconds)
        # A minute hides the block time, which differs between eras.
        gap = math.log(60.0 + seconds)
        total += gap
        squares += gap * gap
        steps += abs(gap - previous) if index else 0.0
        previous = gap
    spread = math.sqrt(max(0.0, squares / count - (total / count) ** 2)) if count > 1 else math.nan
    typical = math.exp(total / count) / HOUR
    return typical, spread, share(steps, count - 1), share(longest, times[count] - times[0])


@kernel()
def measure_timing(ins: Array, outs: Array, arrivals: Array, times: Array, m: Any) -> None:
    m["new_senders_in_hour"] = most_within(arrivals, HOUR)
    m["new_senders_in_day"] = most_within(arrivals, DAY)
    m["new_senders_in_week"] = most_within(arrivals, 7 * DAY)
    m["new_sender_gap_hours"] = gaps(arrivals)[0]
    for index in range(len(outs)):
        times[index] = outs[index]["time"]
    m["outflow_gap_hours"], m["outflow_burstiness"], _, _ = gaps(times[: len(outs)])
    count = len(ins)
    if count:
        days = 0
        day_start = ins[0]["time"] - DAY
        for index in range(count):
            times[index] = ins[index]["time"]
            if times[index] - day_start >= DAY:
                day_start = times[index]
                days += 1
        m["paid_days"] = days
        typical, spread, step, longest = gaps(times[:count])
        m["inflow_gap_hours"], m["inflow_burstiness"] = typical, spread
        m["inflow_irregularity"], m["longest_pause_share"] = step, longest
        m["busiest_day_share"] = most_within(times[:count], DAY) / count
        m["inflow_days"] = (times[count - 1] - times[0]) / DAY
        m["inflow_core_days"] = (times[count - 1 - count // 4] - times[count // 4]) / DAY
        if len(outs):
            m["first_out_hours"] = (outs[0]["time"] - times[0]) / HOUR
            m["last_out_days"] = (outs[len(outs) - 1]["time"] - times[count - 1]) / DAY


@kernel()
def measure_amounts(ins: Array, outs: Array, parties: Array, m: Any) -> None:
    round_out = typed_out = 0
    for entry in outs:
        digits = digits_of(entry["ether"])
        round_out += 1 if digits <= 2 else 0
        typed_out += 1 if digits <= 6 else 0
    m["round_out_share"] = share(round_out, len(outs))
    m["six_digit_out_share"] = share(typed_out, len(outs))
    count = len(ins)
    if count == 0:
        return
    one_digit = two_digits = four_digits = six_digits = round_senders = same = called = unknown = 0
    total = squares = largest = previous = 0.0
    for entry in ins:
        ether = entry["ether"]
        digits = digits_of(ether)
        one_digit += 1 if digits <= 1 else 0
        two_digits += 1 if digits <= 2 else 0
        four_digits += 1 if digits <= 4 else 0
        six_digits += 1 if digits <= 6 else 0
        if digits <= 2 and not parties[entry["party"]]["paid_round"]:
            parties[entry["party"]]["paid_round"] = 1
            round_senders += 1
        same += 1 if abs(ether - previous) < 0.0199 * ether else 0
        called += 1 if entry["flags"] & CALL else 0
        unknown += 1 if entry["flags"] & CALL_UNKNOWN else 0
        previous = ether
        largest = max(largest, ether)
        size = math.log(ether)
        total += size
        squares += size * size
    m["one_digit_in_share"] = one_digit / count
    m["round_in_share"] = two_digits / count
    m["four_digit_in_share"] = four_digits / count
    m["six_digit_in_share"] = six_digits / count
    m["round_senders"] = round_senders
    m["same_amount_share"] = share(same, count - 1)
    m["inflow_spread"] = math.sqrt(max(0.0, squares / count - (total / count) ** 2))
    m["largest_in_share"] = largest / m["ether_in"]
    m["first_in_ratio"] = ins[0]["ether"] / math.exp(total / count)
    m["called_in_share"] = share(called, count - unknown)


@kernel()
def measure_sweeps(ins: Array, outs: Array, m: Any) -> None:
    """How fast and how fully funds leave. Each payment out spends the oldest funds first."""
    arrived = oldest = sweeps = waiting = swept = relays = 0
    quickest = math.inf
    balance = spent_of_oldest = 0.0
    matched = within_hour = within_day = total = 0.0
    for out in outs:
        while arrived < len(ins) and ins[arrived]["time"] <= out["time"]:
            balance += ins[arrived]["ether"]
            arrived += 1
            waiting += 1
        if arrived:
            latest = ins[arrived - 1]
            quickest = min(quickest, (out["time"] - latest["time"] + 60) / HOUR)
            relays += 1 if abs(out["ether"] - latest["ether"]) < 0.0499 * latest["ether"] else 0
        if waiting and out["ether"] >= SWEEP_SHARE * balance:
            sweeps += 1
            swept += waiting
            waiting = 0
        balance = max(0.0, balance - out["ether"])
        due = out["ether"]
        while due > 0 and oldest < arrived:
            left = ins[oldest]["ether"] - spent_of_oldest
            part = min(due, left)
            held = out["time"] - ins[oldest]["time"]
            matched += part
            within_hour += part if held <= HOUR else 0.0
            within_day += part if held <= DAY else 0.0
            total += part * math.log(60.0 + held)
            due -= part
            spent_of_oldest += part
            if part == left:
                oldest += 1
                spent_of_oldest = 0.0
    m["within_hour_share"] = coarse_share(within_hour, m["ether_in"])
    m["within_day_share"] = coarse_share(within_day, m["ether_in"])
    m["sweep_share"] = share(sweeps, len(outs))
    m["payments_per_sweep"] = share(swept, sweeps)
    m["relay_share"] = share(relays, len(outs))
    if matched:
        m["quickest_out_hours"] = quickest
        m["holding_hours"] = math.exp(total / matched) / HOUR


@kernel()
def measure_accounts(
    incoming: Array,
    in_ends: Array,
    outgoing: Array,
    out_ends: Array,
    parties: Array,
    holdings: Array,
    arrivals: Array,
    times: Array,
    measures: Array,
) -> None:
    """Fill one row of `measures`, which starts as NaN, for each account."""
    in_start = out_start = 0
    for account in range(len(measures)):
        m = measures[account]
        ins = incoming[in_start : in_ends[account]]
        outs = outgoing[out_start : out_ends[account]]
        in_start, out_start = in_ends[account], out_ends[account]
        m["transfers"] = len(ins) + len(outs)
        measure_tokens(ins, outs, account, parties, holdings, m)
        ins = ins[: keep_payments_in(ins, account, m)]
        outs = outs[: keep_payments_out(outs, account, parties, m)]
        senders = measure_parties(ins, outs, account, parties, arrivals, m)
        measure_timing(ins, outs, arrivals[:senders], times, m)
        measure_amounts(ins, outs, parties, m)
        measure_sweeps(ins, outs, m)
        m["events"] = len(ins) + max(len(outs), m["transactions_sent"])
