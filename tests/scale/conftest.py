import polars as pl
import pytest
from polars.testing import assert_frame_equal

import chainsieve
from benchmarks.synthetic_chain import chain_part, hex_of
from chainsieve.entities.categories import Category
from chainsieve.entities.store import AddressList, save_list
from chainsieve.scale import sizing

ROWS = 12_000


@pytest.fixture(scope="session")
def chain():
    """Synthetic transactions and token transfers."""
    return chain_part(0, ROWS, ROWS)


@pytest.fixture(scope="session")
def exports(chain, tmp_path_factory):
    """The chain as files that overlap, and that leave times and outcomes to other files."""
    transactions, tokens = chain
    folder = tmp_path_factory.mktemp("exports")
    bare = transactions.drop("receipt_status", "block_timestamp")
    bare[:6000].write_parquet(folder / "transactions-1.parquet")
    bare[4000:].reverse().write_csv(folder / "transactions-2.csv")
    tokens.drop("block_timestamp")[:2000].write_ndjson(folder / "tokens-1.jsonl")
    tokens.drop("log_index")[1000:].write_csv(folder / "tokens-2.csv")
    transactions.select(
        transaction_hash="hash", status="receipt_status", cumulative_gas_used=21_000
    ).write_csv(folder / "receipts.csv")
    transactions.select(number="block_number", timestamp="block_timestamp", gas_used=1).unique(
        maintain_order=True
    ).write_csv(folder / "blocks.csv")
    pl.DataFrame(
        {"address": hex_of(bare["block_number"][:1].to_numpy(), 20), "label": 1}
    ).write_csv(folder / "labels.csv")
    return folder


@pytest.fixture(scope="session")
def expected(chain):
    """The chain's scores, from clean frames and in memory."""
    rows = chainsieve.score(list(chain), lists=False)
    assert rows["score"].n_unique() > 200
    assert rows["score"].has_nulls()
    return rows


@pytest.fixture(scope="session")
def install_lists(expected):
    """Lists some of the chain's accounts, in the home folder of the moment."""
    accounts = expected["address"].sort()
    chosen = {
        ("block", Category.SCAM): accounts[0::40],
        ("block", Category.SANCTIONS): accounts[1::300],
        ("names", Category.MIXER): accounts[2::300],
        ("names", Category.EXCHANGE): accounts[3::100],
    }

    def install():
        for (kind, category), members in chosen.items():
            save_list(AddressList.of(category.value, kind, members, category))

    return install


@pytest.fixture(scope="session")
def exposed(chain, install_lists, tmp_path_factory):
    """As `expected`, with those lists."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHAINSIEVE_HOME", str(tmp_path_factory.mktemp("lists")))
        install_lists()
        return chainsieve.score(list(chain))


@pytest.fixture
def same_scores(expected):
    def check(rows):
        assert_frame_equal(rows, expected, check_exact=True)

    return check


@pytest.fixture
def little_memory(monkeypatch):
    """Makes `score` treat any input as too large to hold."""
    monkeypatch.setattr(sizing, "IN_MEMORY_ROWS", -1)
