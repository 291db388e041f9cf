"""Reading a list from the files that people publish."""

import re
from contextlib import suppress
from datetime import date
from pathlib import Path

import polars as pl

from chainsieve.chain.networks import ETHEREUM
from chainsieve.entities.categories import WRONGDOING, Category, category_in, wrongdoing_in
from chainsieve.entities.columns import CHAIN, DATE, NOTE, TAGS, entry_column, is_a
from chainsieve.entities.formats import list_table
from chainsieve.entities.notation import ADDRESS_INSIDE, SEVERAL, addresses_in
from chainsieve.entities.store import AddressList, Entry, ListKind, list_name, plain_note, today
from chainsieve.errors import InputError
from chainsieve.progress import log
from chainsieve.tables.cells import to_times
from chainsieve.tables.files import Source
from chainsieve.tables.table import Table, column_key

_NAME_COLUMNS = "name tag", "name", "entity", "etherscan tag", "label", "tag", "note"
# Labels and names of accounts that no allow list should hold.
_WARNINGS = (
    r"(?i)\b(?:blocked|phish\w*|fake_\w+|scam\w*|heist|exploit\w*|hack(?:ers?|ed)?|sanction\w*"
    r"|ponzi|take-action|high-risk|spam|mixer|mixing\w*|(?:tornado|typhoon).?cash)\b"
)
_DIRECTORY_ROWS = 1_000
_DAY = r"\d{4}-\d\d-\d\d"


def read_list(
    name: str,
    kind: ListKind,
    source: Source,
    *,
    column: str | None = None,
    matching: str | None = None,
    category: Category | None = None,
) -> AddressList:
    """The list in a text, CSV, JSON, YAML, xlsx or Parquet file. What is left out is logged."""
    name = list_name(name)
    table, implied = list_table(source, column)
    rows = _rows(table, entry_column(table, kind, column))
    if matching:
        wanted = pl.col("note").str.to_lowercase().str.contains(matching.lower(), literal=True)
        rows = rows.filter(wanted)
    if kind == ListKind.ALLOW:
        rows = _fit_to_allow(rows, table.name, chosen=bool(matching))
    elif kind == ListKind.NAMES:
        rows = _named(rows)
    if rows.is_empty():
        raise InputError(f"{table.name}: holds no address for the list")
    origin, category = Path(table.name).name, category or implied
    dated = _day_in(origin) or _newest(rows["date"])
    entries = _entries(rows, kind, categorise=category is None)
    return AddressList(name, kind, dated or today(), origin, entries, category=category)


def _rows(table: Table, chosen: str) -> pl.DataFrame:
    """`address`, and what the other columns say of it."""
    others = [each for each in table.frame.columns if each != chosen]
    names = [found for each in _NAME_COLUMNS if (found := table.find(each)) in others]
    dates, chains = (
        [each for each in others if role.fullmatch(column_key(each))] for role in (DATE, CHAIN)
    )
    cells = table.frame[chosen]
    addresses = addresses_in(cells)
    several = _several(cells, addresses)
    _report_skipped(table, chosen, addresses.is_null() & several.is_null() & cells.is_not_null())
    rows = addresses.to_frame("address").with_columns(
        note=_joined(table, [each for each in others if is_a(NOTE, each)]),
        tags=_joined(table, [each for each in others if is_a(TAGS, each)]),
        name=pl.coalesce(*(_text(table, each) for each in names), pl.lit("")),
        date=_days(table, dates[0]) if dates else pl.lit(None, pl.String),
        chain=_text(table, chains[0]) if chains else pl.lit(None, pl.String),
    )
    if several.count():
        rows = rows.with_columns(address=pl.coalesce(several, pl.concat_list("address")))
        rows = rows.explode("address")
        rows = rows.with_columns(address=addresses_in(rows["address"]))
    return rows.drop_nulls("address")


def _several(cells: pl.Series, sole: pl.Series) -> pl.Series:
    """The addresses of each cell that holds several and no word, which might give them roles."""
    texts = cells if cells.dtype == pl.String else sole
    texts = texts.set(sole.is_not_null(), None)
    return texts.set(~texts.str.contains(SEVERAL), None).str.extract_all(ADDRESS_INSIDE.pattern)


def _entries(rows: pl.DataFrame, kind: ListKind, *, categorise: bool) -> dict[str, Entry]:
    entries = {}
    rows = rows.unique("address", keep="first", maintain_order=True)
    for address, note, tags, name, day in rows.drop("chain").iter_rows():
        if kind == ListKind.NAMES:
            note, category = name or note, _category_of_name(name, tags) if categorise else None
        else:
            category = wrongdoing_in(tags) if categorise and kind == ListKind.BLOCK else None
        entries[address] = Entry(plain_note(note), day or "", category)
    return entries


def _named(rows: pl.DataFrame) -> pl.DataFrame:
    """A directory has a row for each label and chain. Mainnet's rows are taken, if it has any."""
    mainnet = rows.filter(pl.col("chain").fill_null(str(ETHEREUM.id)) == str(ETHEREUM.id))
    rows = rows if mainnet.is_empty() else mainnet
    return rows.with_columns(pl.col("tags").str.join(", ").over("address"))


def _category_of_name(name: str, tags: str) -> Category | None:
    by_name, by_tags = category_in(name), category_in(tags)
    if by_name in WRONGDOING or by_name is Category.MIXER:
        return by_name
    if by_tags in WRONGDOING or by_tags is Category.MIXER:
        return by_tags
    # A service is spared suspicion, so an account that the file warns of is none. Nor does an
    # ENS name make one, since anyone can buy it.
    if re.search(_WARNINGS, f"{tags} {name}"):
        return None
    return by_tags or (None if name.lower().endswith(".eth") else by_name)


def _fit_to_allow(rows: pl.DataFrame, name: str, *, chosen: bool) -> pl.DataFrame:
    said = pl.concat_str("tags", "name", separator=" ")
    warned = rows.filter(said.str.contains(_WARNINGS) & (pl.col("tags") != ""))["address"].unique()
    if warned.is_empty():
        return rows
    if not chosen and rows.height >= _DIRECTORY_ROWS:
        raise InputError(
            f"{name} is a directory of labels, which names thieves as well as exchanges, and "
            "marks only some: add it with --kind names, or allow a part of it with --matching"
        )
    log.warning(
        "Left out %s addresses that %s itself labels as blocked, fraudulent or a mixer.",
        f"{len(warned):,}",
        name,
    )
    return rows.filter(~pl.col("address").is_in(warned.implode()))


def _text(table: Table, column: str) -> pl.Expr:
    """The cells as text, or null. JSON arrays lose their brackets and quotes."""
    cells = table.frame[column]
    if cells.dtype == pl.List:
        cells = cells.cast(pl.List(pl.String)).list.join(", ")
    text = pl.lit(cells.cast(pl.String))
    unwrapped = text.str.replace_all('","', ", ").str.strip_chars('[]"')
    text = pl.when(text.str.contains(r'^\[(".*")?\]$')).then(unwrapped).otherwise(text)
    return pl.when(text != "").then(text)


def _joined(table: Table, columns: list[str]) -> pl.Expr:
    texts = [_text(table, column) for column in columns]
    return pl.concat_str(texts, separator=", ", ignore_nulls=True) if texts else pl.lit("")


def _report_skipped(table: Table, column: str, skipped: pl.Series) -> None:
    if currency := table.find("currency"):  # A TagPack also holds other coins' addresses.
        coins = table.frame[currency].cast(pl.String).str.to_uppercase()
        skipped &= coins.is_in(["ETH", "BTC", "XBT"]).fill_null(True)
    if count := skipped.sum():
        row = skipped.arg_true()[0]
        cell = str(table.frame[column][row])[:80]
        first = table.error(row, f"{cell!r} is no Ethereum or Bitcoin address")
        log.warning("Skipped %s%s", first, f", and {count - 1:,} more like it" if count > 1 else "")


def _days(table: Table, column: str) -> pl.Expr:
    """The entries' dates. One that cannot be read is no reason to leave its address unlisted."""
    try:
        return pl.from_epoch(pl.lit(to_times(table, column))).dt.to_string("%Y-%m-%d")
    except InputError as error:
        log.warning("%s. Only dates written as 2024-01-31 are kept.", error)
        return _text(table, column).str.extract(f"^({_DAY})")


def _newest(days: pl.Series) -> str | None:
    """The last of the entries' own dates, if most have one."""
    return _day_in(str(days.max())) if 2 * days.null_count() < len(days) else None


def _day_in(text: str) -> str | None:
    found = re.search(_DAY, text)
    with suppress(ValueError):
        return date.fromisoformat(found[0]).isoformat() if found else None
    return None
