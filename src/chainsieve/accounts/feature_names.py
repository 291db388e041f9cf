"""What is measured about an account, by topic. A reason speaks of one topic.

Model files name their features, so a name must never change its meaning: add a new one instead.
No feature is a date, a gas price, an absolute amount or an identity, since those date an account.
"""

TOPICS = {
    "new-senders": (
        "new_senders_in_hour",
        "new_senders_in_day",
        "new_senders_in_week",
        "new_sender_gap_hours",
    ),
    "fan-in": (
        "payments_in",
        "senders",
        "one_off_senders",
        "one_off_share",
        "repeat_share",
        "top_sender_share",
    ),
    "payment-timing": (
        "busiest_day_share",
        "paid_days",
        "inflow_days",
        "inflow_core_days",
        "inflow_gap_hours",
        "inflow_burstiness",
        "inflow_irregularity",
        "longest_pause_share",
    ),
    "amounts": (
        "round_in_share",
        "one_digit_in_share",
        "four_digit_in_share",
        "six_digit_in_share",
        "round_senders",
        "same_amount_share",
        "inflow_spread",
        "largest_in_share",
        "first_in_ratio",
    ),
    "forwarding": (
        "forwarded_share",
        "within_hour_share",
        "within_day_share",
        "holding_hours",
        "first_out_hours",
        "last_out_days",
        "quickest_out_hours",
    ),
    "sweeps": (
        "sweep_share",
        "payments_per_sweep",
        "senders_before_out",
        "relay_share",
        "out_to_in_size",
    ),
    "fan-out": (
        "payments_out",
        "recipients",
        "one_off_recipient_share",
        "top_recipient_share",
        "senders_per_recipient",
        "two_way_share",
        "round_out_share",
        "six_digit_out_share",
        "outflow_gap_hours",
        "outflow_burstiness",
    ),
    "contract-use": (
        "call_share",
        "contracts_called",
        "paid_call_share",
        "failed_share",
        "contracts_created",
    ),
    "contract": ("is_contract", "called_in_share"),
    "tokens": ("tokens_sent", "tokens_bought", "tokens_passed_on", "token_senders"),
}

FEATURE_NAMES = tuple(name for names in TOPICS.values() for name in names)
TOKEN_FEATURES = TOPICS["tokens"]

MEASURE_NAMES = (
    *FEATURE_NAMES,
    "ether_in",
    "transactions_sent",
    "events",
    "transfers",
    "small_payments_in",
)
"""The features, then other figures that reasons and features are worked out from."""
