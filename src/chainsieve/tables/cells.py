"""Numbers and times as people write them. What could be read two ways is an error."""

import polars as pl

from chainsieve.tables.table import Table

MONEY_SIGN = "[$€£¥]"

_BLANKS = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-"]
_SPACES = r"[\s'’]"
_EXPONENT = r"(?:[eE][+-]?\d{1,3})?"
_POINT = rf"^[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:,\d{{2,3}})*,\d{{3}})(?:\.\d*)?|\.\d+){_EXPONENT}$"
_COMMA = rf"^[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+)(?:,\d*)?|,\d+){_EXPONENT}$"


def _cleaned(cells: pl.Series) -> pl.Series:
    text = cells.cast(pl.String).str.normalize("NFKC").str.replace_all(_SPACES, "")
    text = text.str.replace("−", "-", literal=True)
    return text.set(text.str.to_lowercase().is_in(_BLANKS).fill_null(False), None)


def _uses_decimal_comma(text: pl.Series) -> bool | None:
    point, comma = text.str.contains(_POINT), text.str.contains(_COMMA)
    point_only, comma_only = int((point & ~comma).sum()), int((comma & ~point).sum())
    return None if point_only == comma_only else comma_only > point_only


def _file_uses_decimal_comma(table: Table) -> bool | None:
    if table.decimal_comma is not None:
        return table.decimal_comma
    sample = table.frame.head(2_000).select(pl.col(pl.String))
    return _uses_decimal_comma(_cleaned(pl.concat(sample.get_columns())).str.strip_chars("$€£"))


def plain_numbers(table: Table, column: str, cells: pl.Series | None = None) -> pl.Series:
    """The column as text such as `1234.5` or `1e+18`, with every digit kept. Blanks are null.

    `cells` stands in for the column's own text, for instance once a unit has been cut off.
    """
    cells = (table.frame[column] if cells is None else cells).cast(pl.String)
    if cells.str.contains(r"^[0-9]+(\.[0-9]+)?$").all() and not _all_like_thousands(cells):
        return cells
    text = _cleaned(cells)
    comma = _uses_decimal_comma(text)
    if comma is None and (marked := text.str.contains("[.,]")).any():
        comma = _file_uses_decimal_comma(table)
        if comma is None:
            # A lone point is a decimal point unless something in the file says otherwise.
            cause = "where the comma could be a decimal or a thousands mark; save it without one"
            table.reject(marked & text.str.contains(_POINT) & text.str.contains(","), column, cause)
    if (faulty := ~text.str.contains(_COMMA if comma else _POINT)).any():
        money = faulty & text.str.contains(MONEY_SIGN)
        table.reject(money, column, "formatted as money; save the column as plain numbers")
        table.reject(faulty, column, "not a number")
    if comma:
        return text.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
    return text.str.replace_all(",", "", literal=True)


def looks_numeric(cells: pl.Series) -> bool:
    """Whether most filled cells are numbers, so that any others are faults and not categories."""
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null)
    text = _cleaned(cells.drop_nulls().head(2_000)).drop_nulls()
    numbers = text.str.contains(_POINT) | text.str.contains(_COMMA)
    return int(numbers.sum()) * 2 >= len(numbers)


def to_numbers(table: Table, column: str) -> pl.Series:
    """The column as floats. Blanks, `NaN` and `n/a` are null."""
    cells = table.frame[column]
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        return cells.cast(pl.Float64).fill_nan(None)
    cells = cells.cast(pl.String)
    numbers = cells.cast(pl.Float64, strict=False)
    # `1.234` may be a thousands point; any other text that parses means just what it says.
    if numbers.null_count() > cells.null_count() or _all_like_thousands(cells):
        numbers = plain_numbers(table, column).cast(pl.Float64)
    return numbers.fill_nan(None)


def _all_like_thousands(cells: pl.Series) -> bool:
    sample = cells.head(200)
    return sample.str.contains(r"^[+-]?\d{1,3}(\.\d{3})?$").all() and bool(
        cells.str.contains(".", literal=True).any()
    )


def to_integers(table: Table, column: str) -> pl.Series:
    """The column as 64-bit integers. JSON-RPC's `0x` quantities are read too."""
    cells = table.frame[column]
    if cells.dtype.is_integer() or cells.dtype == pl.Null:
        return cells.cast(pl.Int64, strict=False)
    if cells.dtype == pl.String:
        hexadecimal = cells.str.starts_with("0x").all()
        digits = cells.str.slice(2).str.pad_start(1, "0") if hexadecimal else cells
        whole = digits.str.to_integer(base=16 if hexadecimal else 10, strict=False)
        if whole.null_count() == cells.null_count():
            return whole
    numbers = to_numbers(table, column)
    whole = numbers.cast(pl.Int64, strict=False)
    table.reject(whole.ne_missing(numbers), column, "not a whole number")
    return whole


_CLOCKS = (" %H:%M:%S%.f", " %H:%M:%S%.f%#z", " %H:%M", " %I:%M:%S %p", " %I:%M %p", "")
_DATES = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%d %B %Y", "%B %d %Y", "%b-%d-%Y")
_SHORT_YEAR_DATES = ("%d-%m-%y", "%m-%d-%y", "%d-%b-%y")
_SPREADSHEET_EPOCH_DAYS = 25_569
_EARLIEST, _LATEST = 100_000_000, 10_000_000_000


def to_times(table: Table, column: str) -> pl.Series:
    """The column as Unix seconds. Dates that name no time zone are UTC."""
    cells = table.frame[column]
    if cells.dtype.is_temporal():
        return cells.dt.epoch("s")
    if cells.dtype == pl.String and cells.str.starts_with("0x").all():
        return to_integers(table, column)
    if cells.head(1).cast(pl.Float64, strict=False).count() or looks_numeric(cells.head(50)):
        return _from_count(table, column)
    text = (
        cells.cast(pl.String)
        .str.normalize("NFKC")
        .str.replace(r"(?i)\s*(z|\+?utc|gmt)$", "")
        .str.replace(r"(\d)T(\d)", "$1 $2")
        .str.replace(r"^(\d+)[./](\d+)[./](\d+)", "$1-$2-$3")
        .str.replace_all(r",?\s+", " ")
    )
    dates = _DATES if text.str.contains(r"^[^:]*\d{4}").any() else _SHORT_YEAR_DATES
    readings = [_parse_dates(text, date) for date in dates]
    best = min(readings, key=pl.Series.null_count)
    cause = "not a date in the form of the column's others" if best.count() else "not a date"
    table.reject(best.is_null() & cells.is_not_null(), column, cause)
    day_first = cells.cast(pl.String).str.contains(r"^\d+\.\d+\.\d+").all()
    for other in readings:
        if other.null_count() == best.null_count() and not day_first:
            cause = "where day and month could be either way round; write dates as 2024-01-31"
            table.reject(other != best, column, cause)
    return best


def _parse_dates(text: pl.Series, date: str) -> pl.Series:
    seconds = pl.repeat(None, len(text), dtype=pl.Int64, eager=True).alias(text.name)
    sample = text.drop_nulls().head(1)
    # A spelling that fails on the first cell cannot be the column's.
    if all(_parse(sample, date + clock).null_count() for clock in _CLOCKS):
        return seconds
    for clock in _CLOCKS:
        if seconds.null_count() > text.null_count():
            seconds = seconds.fill_null(_parse(text, date + clock))
    return seconds


def _parse(text: pl.Series, spelling: str) -> pl.Series:
    seconds = text.str.to_datetime(spelling, time_unit="ms", strict=False).dt.epoch("s")
    return seconds.set((seconds < 0).fill_null(False), None)


def _from_count(table: Table, column: str) -> pl.Series:
    numbers = to_numbers(table, column)
    count = pl.col(column)
    serial = ((count - _SPREADSHEET_EPOCH_DAYS) * 86_400).round()
    seconds = pl.coalesce(
        pl.when(count.is_between(20_000, 80_000)).then(serial),
        *(
            pl.when((count / unit).is_between(_EARLIEST, _LATEST)).then(count / unit)
            for unit in (1, 1e3, 1e6, 1e9)
        ),
    )
    times = numbers.to_frame(column).select(seconds.cast(pl.Int64).alias(column)).to_series()
    table.reject(times.is_null() & (numbers != 0), column, "not a Unix time or a date")
    return times
