"""Rebuild the shipped contract models, and print the figures of their model card.

python -m training.contracts $CHAINSIEVE_DATA/contracts [--only ponzi traits fixtures card]
"""

import argparse
import json
import lzma
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from chainsieve import kernels
from chainsieve.contracts.analysis.behaviour import read_behaviour
from chainsieve.contracts.fingerprints import near_copy_groups, sketch
from chainsieve.contracts.inputs import Code
from chainsieve.contracts.samples import SAMPLES_FILE
from chainsieve.contracts.training import contract_dataset, known_families
from chainsieve.learning.data.dataset import Dataset
from chainsieve.learning.training import train_model
from chainsieve.models import files
from chainsieve.models.model import Model, Thresholds
from training.contracts import card, corpus, ponzi_card, trait_models, twins

SHIPPED = Path(files.__file__).with_name("shipped")
FIXTURES = Path(__file__).parents[2] / "tests" / "contracts"
STEPS = ("ponzi", "traits", "fixtures", "card")


def gather(real_file: Path, work: Path) -> pl.DataFrame:
    """Every training contract: `set`, `name`, `label`, `group`, `bytecode` and `build`."""
    real = pl.read_parquet(real_file).select(
        set=pl.lit("real"),
        name="address",
        label="label",
        group=pl.format("family {}", "family"),
        bytecode=pl.col("bytecode").str.decode("hex"),
    )
    synthetic = corpus.synthetic_contracts(work).filter(pl.col("kind") != "unseen")
    synthetic = synthetic.select(
        "label",
        "bytecode",
        "build",
        set=pl.lit("synthetic"),
        name=pl.format("{} ({})", "variant", "build"),
        group="variant",
    )
    libraries = corpus.library_contracts(work).select(
        "bytecode",
        set=pl.lit("library"),
        name=pl.format("{} {} {}", "publisher", "name", pl.int_range(pl.len())),
        label=0,
        group="publisher",
    )
    # Packages vendor each other's code. Only the first of a set of near-copies stays.
    codes = pl.concat([real["bytecode"], libraries["bytecode"]])
    copies = near_copy_groups(np.stack([sketch(read_behaviour(code).code) for code in codes]))
    libraries = libraries.filter(pl.Series(copies).is_first_distinct()[len(real) :])
    return pl.concat([real, synthetic, libraries], how="diagonal_relaxed")


def as_dataset(contracts: pl.DataFrame) -> Dataset:
    codes = [Code(*row) for row in contracts.select("name", "bytecode").iter_rows()]
    labels = contracts["label"].to_numpy().astype(np.int8)
    dataset = contract_dataset(codes, labels, "contracts", contracts["group"].to_numpy())
    return replace(dataset, other_columns=contracts.select("set", "build"))


def write_compiled_examples(synthetic: pl.DataFrame, twinned: pl.DataFrame) -> None:
    """The samples in the package, and the fixtures that let the tests run without a compiler."""
    samples = {
        row["variant"].lower(): [row["creation"].hex(), row["bytecode"].hex()]
        for row in synthetic.filter(build="optimised").iter_rows(named=True)
        if row["variant"] in ("Doubler", "Escrow")
    }
    SAMPLES_FILE.write_text(json.dumps(samples, indent=1, sort_keys=True) + "\n")
    for name, frame in ("compiled", synthetic), ("twins", twinned):
        as_hex = frame.with_columns(pl.col(pl.Binary).bin.encode("hex"))
        (FIXTURES / f"{name}.jsonl.xz").write_bytes(lzma.compress(as_hex.write_ndjson().encode()))


def train_ponzi_model(real_file: Path, work: Path) -> Model:
    dataset = as_dataset(gather(real_file, work))
    real = (dataset.other_columns["set"] == "real").to_numpy()
    training = train_model(replace(dataset, attachments=None))
    scores = ponzi_card.in_row_order(training.evaluation)
    figures = ponzi_card.held_out_figures(dataset, training.evaluation)
    model = replace(
        training.model,
        # The budget is spent on deployed contracts: easy library code would only loosen it.
        thresholds=Thresholds.from_ordinary_scores(scores[real & (dataset.labels == 0)]),
        attachments=known_families(dataset.take(real)),
        provenance=training.model.provenance | {"metrics": figures, "data_until": "2019"},
    )
    unseen = corpus.synthetic_contracts(work).filter(kind="unseen")
    ponzi_card.show(dataset, training.evaluation, model, unseen)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder of real contracts")
    parser.add_argument("--only", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--baseline", action="store_true", help="also measure opcode n-grams")
    parser.add_argument(
        "--work", type=Path, default=Path(tempfile.gettempdir()) / "chainsieve-corpus"
    )
    parser.add_argument("--out", type=Path, default=SHIPPED, help="the folder for the models")
    arguments = parser.parse_args()
    data, work = arguments.data, arguments.work
    work.mkdir(parents=True, exist_ok=True)
    kernels.always_compile()

    if "ponzi" in arguments.only:
        model = train_ponzi_model(data / "contracts.parquet", work)
        files.save_model(model, arguments.out / "contracts.chainsieve")
    if "traits" in arguments.only:
        contracts = trait_models.gather(data, twins.twin_contracts(work))
        for task in trait_models.TASKS:
            model = trait_models.train(task, contracts, arguments.baseline)
            files.save_model(model, arguments.out / f"contracts-{task.name}.chainsieve")
    if "fixtures" in arguments.only:
        write_compiled_examples(corpus.synthetic_contracts(work), twins.twin_contracts(work))
    if "card" in arguments.only:
        card.show(data, twins.twin_contracts(work))


if __name__ == "__main__":
    main()
