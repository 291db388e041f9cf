"""The three files of the Elliptic data set as they are downloaded, and those of Elliptic++."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

import polars as pl

from chainsieve.bitcoin.joining import ID_COLUMN, edge_rows, id_column_of, positions, unique_ids
from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array
from chainsieve.progress import log
from chainsieve.tables.cells import looks_numeric, to_numbers
from chainsieve.tables.files import Opened, Source, Upload, expand, name_of, read_bytes
from chainsieve.tables.reading import read_table
from chainsieve.tables.table import Table, column_key

TIME_COLUMN = "time_step"
LABEL_COLUMN = "class"
FIRST_TEST_STEP = 35

# The original file has no header. These are the names that Elliptic++ gives the same columns.
FEATURE_NAMES = (
    *(f"local_feature_{number}" for number in range(1, 94)),
    *(f"aggregate_feature_{number}" for number in range(1, 73)),
)
_COLUMNS = (ID_COLUMN, TIME_COLUMN, *FEATURE_NAMES)
_CLASSES = {"1": "illicit", "2": "licit", "3": "unknown", "unknown": "unknown"}
_PUBLISHED_TRANSACTIONS, _PUBLISHED_EDGES = 203_769, 234_355
_LONGEST_ROW = 1 << 16
_MISMATCH = "one file is cut off, or they come from different downloads"


@dataclass(frozen=True, slots=True)
class EllipticFiles:
    features: Opened
    classes: Opened | None
    edges: "Source"


def find_elliptic(files: Sequence[Opened], edges: "Source | None" = None) -> EllipticFiles | None:
    """The data set among these files, by their names. A lone features file brings its folder."""
    features = _named(files, "features")
    if features is None:
        return None
    if len(files) == 1 and isinstance(features, Path):
        files = expand(sorted(features.parent.glob("*txs_*.*"))) or files
    edges = _named(files, "edgelist") if edges is None else edges
    if edges is None:
        raise InputError(
            f"{name_of(features)} needs its edge list: put elliptic_txs_edgelist.csv beside it, "
            "or name one with --edges"
        )
    if len(files) > 3:
        log.info("Reading %s with its classes and edges, and no other file", name_of(features))
    return EllipticFiles(features, _named(files, "classes"), edges)


def _named(files: Sequence[Opened], role: str) -> Opened | None:
    found = [file for file in files if f"txs{role}" in column_key(PurePath(name_of(file)).name)]
    if len(found) > 1:
        raise InputError(f"two {role} files, {name_of(found[0])} and {name_of(found[1])}: give one")
    return found[0] if found else None


def read_elliptic(files: EllipticFiles) -> tuple[Table, Array]:
    """The transactions, with their class if its file is there, and the edges as row numbers."""
    table = read_features(files.features)
    ids = unique_ids(table, ID_COLUMN)
    if files.classes is not None:
        classes = _classes(read_table(files.classes), table, ids)
        table = replace(table, frame=table.frame.with_columns(classes.alias(LABEL_COLUMN)))
    listed, rows = edge_rows(files.edges, ids)
    for column in rows.columns:
        listed.reject(rows[column].is_null(), column, f"which {table.name} lacks: {_MISMATCH}")
    if len(ids) == _PUBLISHED_TRANSACTIONS and rows.height < _PUBLISHED_EDGES:
        raise InputError(
            f"{listed.name} is cut off: it has {rows.height:,} of the {_PUBLISHED_EDGES:,} edges"
        )
    return table, rows.to_numpy()


def read_features(file: Opened) -> Table:
    """The features file, with or without a header. Its first columns are the id and the step."""
    table = _read_untouched(file) if isinstance(file, Path | Upload) else None
    if table is None:
        table = read_table(file, header=False)
        if table.frame.columns[0] == "column_1" and not looks_numeric(table.frame[:1, 0]):
            table = read_table(file)
    if table.frame.columns[0] == "column_1":
        return _with_names(table)
    identifier, step = table.find(ID_COLUMN), table.find(TIME_COLUMN)
    if identifier is None or step is None:
        raise InputError(f"{table.name} has a header, but not the columns txId and Time step")
    return replace(table, frame=table.frame.rename({identifier: ID_COLUMN, step: TIME_COLUMN}))


def _read_untouched(file: Path | Upload) -> Table | None:
    """The file parsed straight to numbers, if it is spelled as published. Otherwise None.

    The table reader, which holds every cell as text, names the faults of all other files.
    """
    content = read_bytes(file)
    names = content[:_LONGEST_ROW].partition(b"\n")[0].decode(errors="replace").rstrip().split(",")
    headed = names[0] == ID_COLUMN and len(set(names)) == len(names)
    if not (headed or names[0].isdigit()):
        return None
    if not headed:
        names = [f"column_{number + 1}" for number in range(len(names))]
    # Polars would fill a short row with blanks, so the fields are counted first.
    lines = content.count(b"\n") + (not content.endswith(b"\n"))
    if content.count(b",") != lines * (len(names) - 1):
        return None
    schema = {name: pl.Float32 if place else pl.Int64 for place, name in enumerate(names)}
    try:
        frame = pl.read_csv(content, has_header=headed, schema=schema, quote_char=None)
    except pl.exceptions.PolarsError:
        return None
    return Table(frame, name_of(file), range(1 + headed, 1 + headed + frame.height), False)


def _with_names(table: Table) -> Table:
    if table.frame.width != len(_COLUMNS):
        raise InputError(
            f"{table.name} has no header and {table.frame.width} columns, "
            f"but Elliptic's features file has {len(_COLUMNS)}"
        )
    table = replace(table, frame=pl.DataFrame(dict(zip(_COLUMNS, table.frame, strict=True))))
    if (short := table.frame[_COLUMNS[-1]].is_null()).any():
        row = short.arg_true()[0]
        filled = sum(cell is not None for cell in table.frame.row(row))
        raise table.error(row, f"{filled} of {len(_COLUMNS)} fields; the file is cut off")
    numbers = [to_numbers(table, n) for n in _COLUMNS[1:] if table.frame[n].dtype == pl.String]
    return replace(table, frame=table.frame.with_columns(n.cast(pl.Float32) for n in numbers))


def _classes(listed: Table, table: Table, ids: pl.Series) -> pl.Series:
    """Each transaction's class in words. Both files must hold the same transactions."""
    identifier, column = id_column_of(listed), listed.find(LABEL_COLUMN)
    if column is None:
        raise InputError(f"{listed.name} has no class column")
    spelled = listed.frame[column].cast(pl.String).str.to_lowercase().str.strip_suffix(".0")
    words = spelled.replace_strict(_CLASSES, default=None)
    listed.reject(words.is_null(), column, "not 1 (illicit), 2 (licit), 3 or unknown")
    listed_ids = unique_ids(listed, identifier)
    for own, name, own_ids, other, other_ids in (
        (listed, identifier, listed_ids, table, ids),
        (table, ID_COLUMN, ids, listed, listed_ids),
    ):
        absent = positions(own_ids, other_ids).is_null()
        cause = f"one of {absent.sum():,} transactions that {other.name} lacks: {_MISMATCH}"
        own.reject(absent, name, cause)
    return words.gather(positions(ids, listed_ids))
