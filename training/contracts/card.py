"""What the shipped detectors say together, on the synthetic twins and on real contracts."""

import re
from pathlib import Path

import polars as pl

from chainsieve.contracts.analysis.behaviour import read_behaviour
from chainsieve.contracts.analysis.signatures import BALANCE_OF, TRANSFER
from chainsieve.contracts.judging import contract_rows
from chainsieve.contracts.scorer import ContractScorer

_POWERS = {
    "GenerateToken": ["mint"],
    "DestoryToken": ["rewrite"],  # As the data spells it.
    "FreezeAccount": ["freeze"],
    "DisableTransfer": ["pause", "limit", "freeze"],
}
_FLAGGED = pl.col("kind").is_not_null()


def show(data: Path, twins: pl.DataFrame) -> None:
    scorer = ContractScorer()

    def judged(frame: pl.DataFrame, as_delegate: bool = False) -> pl.DataFrame:
        assessments = scorer.assess_many(frame["bytecode"].to_list(), as_delegate=as_delegate)
        return frame.hstack(contract_rows(assessments).drop("source"))

    def real(name: str) -> pl.DataFrame:
        frame = pl.read_parquet(data / f"{name}.parquet").drop("kind", strict=False)
        return frame.with_columns(pl.col("bytecode").str.strip_prefix("0x").str.decode("hex"))

    for (stage, file), part in twins.rename({"kind": "truth"}).group_by(
        "stage", "file", maintain_order=True
    ):
        part = judged(part, as_delegate=file == "Sweepers")
        fraud, honest = part.filter(pl.col("truth") != "honest"), part.filter(truth="honest")
        wrong = part.filter(pl.col("kind").fill_null("honest") != pl.col("truth"))
        right = (fraud["kind"] == fraud["truth"]).sum()
        print(
            f"{stage} {file}: {right} of {len(fraud)} "
            f"builds named rightly; {len(honest.filter(_FLAGGED))} of {len(honest)} twins flagged;",
            "wrong:",
            wrong.group_by("variant", "kind", maintain_order=True).len().rows(),
        )

    for as_delegate in False, True:
        rows = judged(real("delegates_and_phishing"), as_delegate)
        print(f"as_delegate={as_delegate}:", _tally(rows, "label", "verdict", "kind"))

    _show_powers(real("token_powers"))
    old = judged(real("contracts").filter(label=0))
    print(f"Old contracts that are no Ponzi scheme ({len(old)}):", _tally(old, "kind"))
    in_use = judged(real("in_use"))
    is_token = pl.Series([_is_token(code) for code in in_use["bytecode"]])
    for name, part in {
        "no token": in_use.filter(~is_token),
        "established tokens": in_use.filter("established_token"),
        "other tokens": in_use.filter(is_token, ~pl.col("established_token")),
    }.items():
        print(f"In use, {name} ({len(part)}):", _tally(part, "verdict", "kind"))
    for address, verdict, reasons in in_use.filter(~is_token, _FLAGGED)[
        "address", "verdict", "reasons"
    ].rows():
        print(" ", address, verdict, reasons[:110])


def _show_powers(tokens: pl.DataFrame) -> None:
    found = [read_behaviour(code).token for code in tokens["bytecode"]]
    acts = [token and [power.act.value for power in token.powers] for token in found]
    tokens = tokens.with_columns(acts=pl.Series(acts, dtype=pl.List(pl.String))).drop_nulls("acts")
    for label, wanted in _POWERS.items():
        rows = tokens.filter(pl.col("backdoor").list.contains(label))
        seen = rows["acts"].list.set_intersection(wanted).list.len() > 0
        print(f"Tokens with {label}: power found in {seen.sum()} of {len(rows)}")


def _is_token(code: bytes) -> bool:
    """Whether its dispatcher compares with `transfer` and `balanceOf`."""
    return all(
        re.search(b"\x63%b\x81?[\x14\x18]" % re.escape(each.to_bytes(4)), code)
        for each in (TRANSFER, BALANCE_OF)
    )


def _tally(rows: pl.DataFrame, *columns: str) -> list[tuple]:
    return rows.group_by(columns).len().sort(columns).rows()
