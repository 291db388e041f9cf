"""Small synthetic files that would take gigabytes, and others that must not end in a traceback."""

import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile
from datetime import datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from xopen import xopen

from chainsieve import InputError
from chainsieve.tables.cells import to_numbers
from chainsieve.tables.files import Upload, expand, read_text
from chainsieve.tables.reading import read_table


def workbook(cells):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        for place, value in cells.items():
            sheet.write(place, value, book.add_format({"bold": True}))
    return content.getvalue()


def zipped(name, content, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def parquet(frame):
    content = io.BytesIO()
    frame.write_parquet(content)
    return content.getvalue()


OVERSIZED = {
    "far corner": (lambda: workbook({"A1": "a", "XFD1048576": "b"}), "1,048,576 rows"),
    "one string in many cells": (
        lambda: workbook({f"A{row}": "x" * 32_000 for row in range(1, 2_000)}),
        "times its size",
    ),
    "packed line": (lambda: gzip.compress(b'{"a":"' + b"x" * (40 << 20), 6), "times its size"),
    "packed newlines": (lambda: lzma.compress(b"\n" * (20 << 20), preset=0), "times its size"),
    "wide header over empty rows": (
        lambda: ",".join(f"c{n}" for n in range(5_000)).encode() + b"\n" * 5_000,
        "next to nothing",
    ),
    "endless header": (lambda: b"a," * 30_000 + b"\n", "30,002 columns"),
    "a new key in each record": (
        lambda: json.dumps([{f"k{n}": 1} for n in range(5_000)]).encode(),
        "next to nothing",
    ),
    "empty parquet rows": (
        lambda: parquet(pl.select(a=pl.repeat(None, 200_000_000, dtype=pl.Null))),
        "next to nothing",
    ),
}


@pytest.mark.parametrize("kind", OVERSIZED)
def test_a_small_file_that_would_fill_the_memory_is_refused(kind):
    make, message = OVERSIZED[kind]
    with pytest.raises(InputError, match=f"^small: .*{message}"):
        read_table(Upload("small", make()))


def test_archives_are_bounded_too():
    newlines = b"\n" * (20 << 20)
    with pytest.raises(InputError, match="times its size"):
        expand(Upload("a.zip", zipped("a.txt", newlines)))
    with pytest.raises(InputError, match="times its size"):
        read_text(Upload("a.zip", zipped("a.txt.gz", gzip.compress(newlines, 1))))
    with pytest.raises(InputError, match="Deflate"):
        expand(Upload("a.zip", zipped("a.txt", b"a", zipfile.ZIP_BZIP2)))


def test_a_far_cell_that_has_only_a_style_does_no_harm():
    content = workbook({"A1": "a", "A2": "b", "XFD1048576": ""})
    assert read_table(Upload("book", content)).frame.to_dicts() == [{"a": "b"}]


@pytest.mark.parametrize("suffix", ["zst", "gz", "xz", "bz2"])
@pytest.mark.parametrize("start", [4, 20])
def test_a_corrupt_packed_file_is_named(tmp_path, suffix, start):
    path = tmp_path / f"rows.csv.{suffix}"
    with xopen(path, "w") as file:
        file.writelines(f"{n},{n * n}\n" for n in range(2_000))
    path.write_bytes(path.read_bytes()[:start] + b"\xff" * 200)
    with pytest.raises(InputError, match=f"rows.csv.{suffix}: cannot be read"):
        read_table(path)


@pytest.mark.parametrize("name", ["*", "^a.*$", "^($"])
def test_a_column_name_is_never_a_pattern(name):
    frame = pl.DataFrame({"ab": [1], name: [2]})
    sources = [frame, pd.DataFrame({"ab": [1], name: [2]})]
    sources += [Upload("t", f"ab,{name}\n1,2\n".encode())]
    sources += [Upload("t", json.dumps([{"ab": 1, name: 2}]).encode())]
    for source in sources:
        table = read_table(source)
        assert table.frame.columns == ["ab", f"({name})"]
        assert to_numbers(table, f"({name})").to_list() == [2]


def test_the_home_of_nobody_is_a_missing_file():
    with pytest.raises(InputError, match="no such file"):
        read_table("~nobody-of-this-name/a.csv")


def test_pandas_columns_keep_their_values():
    frame = pd.DataFrame({"wei": [10**30, None], "share": [0.5, float("nan")]})
    frame["count"] = pd.array([None, 3], "Int64")
    frame["time"] = pd.to_datetime(["2024-01-31 16:00+01:00", None])
    assert read_table(frame).frame.rows() == [
        (str(10**30), 0.5, None, datetime(2024, 1, 31, 15)),
        (None, None, 3, None),
    ]


def test_no_reader_needs_pandas_or_pyarrow(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(workbook({"A1": "a", "A2": 1}))
    (tmp_path / "a.parquet").write_bytes(parquet(pl.DataFrame({"a": [1]})))
    (tmp_path / "a.csv").write_text("a\n1\n")
    program = """
import sys
sys.modules["pandas"] = sys.modules["pyarrow"] = None
from chainsieve.tables.reading import expand, read_table
print([int(read_table(file).frame.item()) for file in expand(sys.argv[1])])
"""
    run = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True)
    assert run.stdout == "[1, 1, 1]\n", run.stderr
