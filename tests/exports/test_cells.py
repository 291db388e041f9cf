from contextlib import suppress
from datetime import UTC, datetime
from decimal import Context, Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chainsieve
from chainsieve import InputError
from chainsieve.addresses.subjects import Subjects
from chainsieve.sources import amounts
from chainsieve.tables.cells import to_numbers, to_times
from chainsieve.tables.files import Upload
from chainsieve.tables.table import Table
from tests import synthetic as s

EXACT = Context(prec=400)
UINT256 = st.integers(0, 2**256 - 1)


def table(*cells, **others):
    return Table(pl.DataFrame({"x": list(cells), **others}), "file", range(2, len(cells) + 2))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1\xa0234,5", "-3"], [1234.5, -3]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1.250", "3"], [1.25, 3]),
        (["1,5E+3", "n/a", None], [1500, None, None]),
    ],
)
def test_numbers_as_people_write_them(cells, numbers):
    assert to_numbers(table(*cells), "x").to_list() == numbers


def test_an_ambiguous_comma_is_settled_by_the_rest_of_the_file_or_refused():
    assert to_numbers(table("1,250", usd=["$3.50"]), "x").to_list() == [1250]
    assert to_numbers(table("1,250", fee=["0,01"]), "x").to_list() == [1.25]
    with pytest.raises(InputError, match=r"row 2: .*decimal or a thousands mark"):
        to_numbers(table("1,250"), "x")


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31 15:30:00",
        "2024-01-31T16:30:00+01:00",
        "2024-01-31 15:30:00.000000 UTC",
        "31.01.2024 15:30",
        "31/01/24 15:30",
        "1/31/2024 3:30 PM",
        "31 Jan 2024 15:30:00",
        "Jan-31-2024 03:30:00 PM +UTC",
        "January 31, 2024 15:30",
        "1706715000",
        "1706715000000",
        "45322.6458333333",
        "0x65ba6778",
    ],
)
def test_times_as_people_write_them(text):
    assert to_times(table(text), "x")[0] == datetime(2024, 1, 31, 15, 30, tzinfo=UTC).timestamp()


def test_day_and_month_are_never_guessed():
    assert to_times(table("01/02/2024", "13/02/2024"), "x")[0] == 1_706_745_600
    with pytest.raises(InputError, match=r"row 2: .*either way round"):
        to_times(table("01/02/2024", "03/02/2024"), "x")


@given(st.lists(UINT256, min_size=1, max_size=5), st.sampled_from([str, hex, "{:,}.0".format]))
def test_base_units_keep_every_digit(values, spell):
    assert amounts.base_units(table(*map(spell, values)), "x").to_list() == list(map(str, values))


@given(UINT256, st.integers(0, 36), st.sampled_from("fE"))
def test_whole_tokens_survive_reading_and_printing(units, decimals, notation):
    amount = Decimal(units).scaleb(-decimals, EXACT)
    value, places = amounts.whole_tokens(table(format(amount, notation)), "x")
    transfer = pl.DataFrame({"value": value, "decimals": places, "failed": [False]})
    assert Decimal(transfer.select(amounts.amount_text()).item()) == amount


@given(st.integers(0, 10**27), st.sampled_from([("", 18), (" ETH", 18), (" Gwei", 9), (" wei", 0)]))
def test_ether_is_exact_in_every_unit(wei, unit):
    text = f"{Decimal(wei).scaleb(-unit[1], EXACT):f}{unit[0]}"
    assert amounts.ether(table(text), "x").item() == str(wei)


OWNER = s.address("owner")
SAMPLES = [
    s.as_csv(s.etherscan_rows(s.wallet(OWNER)[:3], OWNER)).encode(),
    s.api_reply(s.api_rows(s.wallet(OWNER)[:3])).encode(),
    s.as_csv(s.etl_rows(s.wallet(OWNER)[:3])).encode(),
]


@settings(max_examples=150)
@given(st.sampled_from(SAMPLES), st.floats(0, 1), st.integers(0, 40), st.binary(max_size=6))
def test_a_damaged_export_is_read_or_refused_but_never_crashes(sample, where, cut, junk):
    at = int(where * len(sample))
    with suppress(InputError):
        assert chainsieve.history(Upload("x", sample[:at] + junk + sample[at + cut :])).height <= 3


@pytest.mark.parametrize(
    "text",
    [
        "{a}\n\n{B}\n{a}\n",
        "# wallets\n{a}\n{B}",
        "My wallets\n\nAddress\n{a}\n{B}\n",
        "label;Address\n1;{a}\n0;{B}\n",
        "{a},first\n{B},second\n",
    ],
)
def test_address_files(text):
    first, second = s.address(1), s.address(2)
    content = text.format(a=first, B=second.upper()).encode()
    assert Subjects.of(source=Upload("list", content)).addresses.to_list() == [first, second]


def test_a_bad_line_in_an_address_file_is_named(caplog):
    Subjects.of(source=Upload("list", f"{s.address(1)}\n0x123\n".encode()))
    assert "list, row 2: not an address" in caplog.text
