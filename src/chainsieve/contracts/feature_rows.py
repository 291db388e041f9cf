"""What `contract --features` prints: opcode counts, and the account's activity."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from chainsieve.chain.addresses import is_address
from chainsieve.contracts.activity import activity_features
from chainsieve.contracts.analysis.behaviour import Unjudgeable, read_behaviour
from chainsieve.contracts.analysis.opcodes import NAMES, OPCODES, instructions
from chainsieve.contracts.analysis.proxies import ChainReader
from chainsieve.contracts.inputs import Code
from chainsieve.contracts.judging import Wanted
from chainsieve.errors import InputError
from chainsieve.sources.transfers import History


def contract_addresses(subjects: Sequence[str], history: History) -> dict[str, str]:
    """The address in the history of each subject that has one.

    A lone file of code is taken to be the account that is party to every transfer.
    """
    if len(subjects) != 1 or is_address(subjects[0]):
        if not (known := {subject: subject for subject in subjects if is_address(subject)}):
            raise InputError("transactions go with one file of code, or with contracts' addresses")
        return known
    transfers = history.transfers
    parties = pl.concat([transfers["from"], transfers["to"]]).drop_nulls().value_counts(name="uses")
    everywhere = parties.filter(pl.col("uses") >= len(transfers))[:, 0].to_list()
    candidates = history.owners if len(history.owners) == 1 else everywhere
    if len(candidates) != 1:
        raise InputError("the transactions do not show which one contract they belong to")
    return {subjects[0]: candidates[0]}


def feature_rows(
    wanted: Sequence[Wanted], chain: ChainReader | None, history: History | None
) -> pl.DataFrame:
    """`source`, the count of each opcode, and with a history the account's behaviour."""
    subjects = [each if isinstance(each, str) else each.source for each in wanted]
    counts = np.zeros((len(wanted), len(NAMES)), np.int64)
    for row, each in enumerate(wanted):
        code = each.code if isinstance(each, Code) else chain.get_code(each) if chain else b""
        with suppress(Unjudgeable):
            counts[row] = np.bincount(instructions(read_behaviour(code).code), minlength=len(NAMES))
    rows = pl.DataFrame({"source": subjects} | {n: counts[:, byte] for n, byte in OPCODES.items()})
    if history is None:
        return rows
    addresses = contract_addresses(subjects, history)
    activity = activity_features(history, list(dict.fromkeys(addresses.values())))
    rows = rows.with_columns(_key=pl.col("source").replace_strict(addresses, default=None))
    joined = rows.join(activity.rename({"address": "_key"}), "_key", "left", maintain_order="left")
    return joined.drop("_key")
