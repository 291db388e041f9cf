"""Account features as plain Polars and DuckDB queries.

They cover ether only, and leave out the features that need a sliding window or a running balance,
which chainsieve computes as well in the time that it is charged.
"""

import duckdb
import polars as pl

from chainsieve.accounts.measures import DUST_ETHER, DUST_SHARE


def with_polars(transfers: pl.DataFrame, accounts: pl.DataFrame) -> pl.DataFrame:
    ether, time, account = pl.col("ether"), pl.col("time"), pl.col("address")
    rows = transfers.lazy().with_columns(ether=pl.col("value").cast(pl.Float64) / 1e18)
    paid = ~pl.col("failed") & account.ne_missing(pl.col("party"))

    def side(own: str, other: str) -> pl.LazyFrame:
        named = rows.rename({own: "address", other: "party"})
        return named.join(accounts.lazy(), on="address", how="semi")

    def typed(digits: int) -> pl.Expr:
        return (ether.round_sig_figs(digits) / ether - 1).abs() < 1.5e-12

    def parties(payments: pl.LazyFrame) -> pl.LazyFrame:
        totals = payments.group_by("address", "party").agg(ether.sum(), time.min(), n=pl.len())
        return totals.sort("time").group_by("address")

    gap = (time.diff() + 60).log()
    n = pl.col("n")
    signed = side("from", "to")
    ins = side("to", "from").filter(paid)
    ins = ins.filter(ether > (ether.max().over("address") * DUST_SHARE).clip(DUST_ETHER))
    outs = signed.filter(paid & (ether > 0))
    call = (ether == 0) & ~pl.col("creates") & (account != pl.col("party"))
    parts = [
        ins.sort("time", "ether")
        .group_by("address")
        .agg(
            payments_in=pl.len(),
            inflow_days=(time.max() - time.min()) / 86_400,
            inflow_gap_hours=gap.mean().exp() / 3_600,
            inflow_burstiness=gap.std(ddof=0),
            inflow_irregularity=gap.diff().abs().mean(),
            longest_pause_share=time.diff().max() / (time.max() - time.min()),
            one_digit_in_share=typed(1).mean(),
            round_in_share=typed(2).mean(),
            four_digit_in_share=typed(4).mean(),
            six_digit_in_share=typed(6).mean(),
            round_senders=pl.col("party").filter(typed(2)).n_unique(),
            same_amount_share=(ether.diff().abs() < 0.0199 * ether).mean(),
            inflow_spread=ether.log().std(ddof=0),
            largest_in_share=ether.max() / ether.sum(),
            first_in_ratio=ether.first() / ether.log().mean().exp(),
            called_in_share=pl.col("call").mean(),
            _in=ether.sum(),
            _first_in=time.min(),
            _last_in=time.max(),
        ),
        parties(ins).agg(
            senders=pl.len(),
            one_off_senders=(n == 1).sum(),
            one_off_share=(n == 1).sum() / n.sum(),
            repeat_share=n.max() / n.sum(),
            top_sender_share=ether.max() / ether.sum(),
            new_sender_gap_hours=gap.mean().exp() / 3_600,
        ),
        outs.sort("time")
        .group_by("address")
        .agg(
            payments_out=pl.len(),
            round_out_share=typed(2).mean(),
            six_digit_out_share=typed(6).mean(),
            outflow_gap_hours=gap.mean().exp() / 3_600,
            outflow_burstiness=gap.std(ddof=0),
            _out=ether.sum(),
            _first_out=time.min(),
            _last_out=time.max(),
        ),
        parties(outs).agg(
            recipients=pl.len(),
            one_off_recipient_share=(n == 1).sum() / n.sum(),
            top_recipient_share=ether.max() / ether.sum(),
        ),
        signed.group_by("address").agg(
            call_share=call.mean(),
            contracts_called=pl.col("party").filter(call).n_unique(),
            failed_share=pl.col("failed").mean(),
            contracts_created=pl.col("creates").sum(),
        ),
    ]
    joined = accounts.lazy()
    for part in parts:
        joined = joined.join(part, on="address", how="left")
    return joined.with_columns(
        forwarded_share=(pl.col("_out") / pl.col("_in") * 100 + 0.5).floor() / 100,
        first_out_hours=(pl.col("_first_out") - pl.col("_first_in")) / 3_600,
        last_out_days=(pl.col("_last_out") - pl.col("_last_in")) / 86_400,
    ).collect()


_QUERY = f"""
with rows as (select *, value::double / 1e18 as ether from transfers),
signed as (
    select "from" as address, "to" as party, time, ether, failed, creates,
        ether = 0 and not creates and "from" != "to" as is_call
    from rows semi join accounts on "from" = address),
received as (
    select "to" as address, "from" as party, time, ether, call
    from rows semi join accounts on "to" = address
    where not failed and "from" != "to"
    qualify ether > greatest({DUST_ETHER}, {DUST_SHARE} * max(ether) over (partition by "to"))),
ins as (
    select *, time - lag(time) over w as pause, ln(60 + pause) as gap,
        lag(ether) over w as previous,
        abs(gap - ln(60 + lag(time) over w - lag(time, 2) over w)) as step
    from received window w as (partition by address order by time, ether)),
outs as (
    select *, ln(60 + time - lag(time) over (partition by address order by time)) as gap
    from signed where not failed and ether > 0 and address is distinct from party),
payers as (
    select address, count(*) as n, sum(ether) as paid,
        ln(60 + min(time) - lag(min(time)) over (partition by address order by min(time))) as gap
    from ins group by address, party),
payees as (select address, count(*) as n, sum(ether) as paid from outs group by address, party)
select *, floor(_out / _in * 100 + 0.5) / 100 as forwarded_share,
    (_first_out - _first_in) / 3600 as first_out_hours,
    (_last_out - _last_in) / 86400 as last_out_days
from accounts
left join (
    select address, count(*) as payments_in, (max(time) - min(time)) / 86400 as inflow_days,
        exp(avg(gap)) / 3600 as inflow_gap_hours, stddev_pop(gap) as inflow_burstiness,
        avg(step) as inflow_irregularity,
        max(pause) / (max(time) - min(time)) as longest_pause_share,
        avg(typed(ether, 1)) as one_digit_in_share, avg(typed(ether, 2)) as round_in_share,
        avg(typed(ether, 4)) as four_digit_in_share, avg(typed(ether, 6)) as six_digit_in_share,
        count(distinct party) filter (typed(ether, 2) = 1) as round_senders,
        avg((abs(ether - previous) < 0.0199 * ether)::int) as same_amount_share,
        stddev_pop(ln(ether)) as inflow_spread, max(ether) / sum(ether) as largest_in_share,
        min(ether) filter (pause is null) / exp(avg(ln(ether))) as first_in_ratio,
        avg(call::int) as called_in_share,
        sum(ether) as _in, min(time) as _first_in, max(time) as _last_in
    from ins group by address) using (address)
left join (
    select address, count(*) as senders, count(*) filter (n = 1) as one_off_senders,
        one_off_senders / sum(n) as one_off_share, max(n) / sum(n) as repeat_share,
        max(paid) / sum(paid) as top_sender_share, exp(avg(gap)) / 3600 as new_sender_gap_hours
    from payers group by address) using (address)
left join (
    select address, count(*) as payments_out, avg(typed(ether, 2)) as round_out_share,
        avg(typed(ether, 6)) as six_digit_out_share, exp(avg(gap)) / 3600 as outflow_gap_hours,
        stddev_pop(gap) as outflow_burstiness,
        sum(ether) as _out, min(time) as _first_out, max(time) as _last_out
    from outs group by address) using (address)
left join (
    select address, count(*) as recipients,
        count(*) filter (n = 1) / sum(n) as one_off_recipient_share,
        max(paid) / sum(paid) as top_recipient_share
    from payees group by address) using (address)
left join (
    select address, avg(is_call::int) as call_share,
        count(distinct party) filter (is_call) as contracts_called,
        avg(failed::int) as failed_share, count(*) filter (creates) as contracts_created
    from signed group by address) using (address)
"""

_DUCKDB = duckdb.connect()
_DUCKDB.sql(
    "create macro typed(x, digits) as "
    "(abs(round(x, (digits - 1 - floor(log10(x)))::int) / x - 1) < 1.5e-12)::int"
)


def with_duckdb(transfers: pl.DataFrame, accounts: pl.DataFrame) -> pl.DataFrame:
    _DUCKDB.register("transfers", transfers.to_arrow())
    _DUCKDB.register("accounts", accounts.to_arrow())
    return _DUCKDB.sql(_QUERY).pl()
