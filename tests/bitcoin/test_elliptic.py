import gzip
import shutil

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainsieve.bitcoin.elliptic import FEATURE_NAMES, read_features
from chainsieve.errors import InputError
from chainsieve.learning.data.readers import DataRequest
from chainsieve.research.catalogue import load_dataset
from chainsieve.tables.files import Upload

FEATURES, CLASSES, EDGES = (f"elliptic_txs_{r}.csv" for r in ("features", "classes", "edgelist"))


def load(*sources, **options):
    return load_dataset(DataRequest(sources, **options))


def rewrite(path, change):
    path.write_bytes(change(path.read_bytes()))


def without_last_lines(content, count=3):
    return b"".join(content.splitlines(keepends=True)[:-count])


@pytest.fixture(scope="module")
def expected(pristine):
    return load(pristine)


def assert_same(found, expected):
    for field in ("ids", "labels", "times", "features"):
        np.testing.assert_array_equal(getattr(found, field), getattr(expected, field))


def test_the_folder_as_downloaded(pristine, expected):
    raw = pl.read_csv(pristine / FEATURES, has_header=False)
    classes = pl.read_csv(pristine / CLASSES, infer_schema=False)
    assert expected.feature_names[:165] == FEATURE_NAMES
    assert len(expected.feature_names) == 165 + 20 + 2 * 93
    assert list(expected.ids) == classes["txId"].to_list()
    assert list(expected.labels) == [{"1": 1, "2": 0, "unknown": -1}[c] for c in classes["class"]]
    assert list(expected.times) == raw[:, 1].to_list()
    np.testing.assert_allclose(expected.features[:, :165], raw[:, 2:].to_numpy(), rtol=1e-6)


def test_the_default_split_is_by_time_and_leaves_unknown_rows_out(expected):
    ((train, test),) = expected.split.divide(expected)
    assert expected.times[train].max() == 34 and expected.times[test].min() == 35
    assert sorted([*train, *test]) == list(np.flatnonzero(expected.labels >= 0))


def test_labels_reach_no_feature(folder, expected):
    rewrite(folder / CLASSES, lambda text: text.replace(b",1\n", b",2\n", 20))
    changed = load(folder)
    assert (changed.labels != expected.labels).sum() == 20
    np.testing.assert_array_equal(changed.features, expected.features)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b",", b";").replace(b".", b","),
        lambda text: text.replace(b",", b"\t").decode().encode("utf-16"),
        lambda text: text.replace(b"\n", b"\n\n", 5) + b"\n",
        lambda text: text.rstrip(),
        lambda text: text.upper(),
        gzip.compress,
    ],
    ids=["crlf", "bom", "semicolons", "utf-16", "empty-rows", "no-last-newline", "upper", "gzip"],
)
def test_files_as_people_save_them(folder, expected, change):
    for file in folder.iterdir():
        rewrite(file, change)
    assert_same(load(folder), expected)


def test_a_zip_a_lone_features_file_and_classes_in_another_order(folder, expected, tmp_path):
    pl.read_csv(folder / CLASSES, infer_schema=False).reverse().write_csv(folder / CLASSES)
    assert_same(load(shutil.make_archive(tmp_path / "archive", "zip", folder)), expected)
    assert_same(load(folder / FEATURES), expected)


@pytest.mark.parametrize("spelling", ["{:,}", "{:.1f}"])
def test_ids_that_another_program_has_reformatted(folder, expected, spelling):
    edges = pl.read_csv(folder / EDGES)
    pl.DataFrame({c.name: list(map(spelling.format, c)) for c in edges}).write_csv(folder / EDGES)
    assert_same(load(folder), expected)


def test_elliptic_plus_plus(pristine, expected, tmp_path):
    names = ["txId", "Time step", *(name.capitalize() for name in FEATURE_NAMES)]
    features = pl.read_csv(pristine / FEATURES, has_header=False, new_columns=names)
    fees = pl.when(pl.col("txId") % 5 > 0).then(pl.col("txId") % 7 / 1000)
    features.with_columns(fees=fees).write_csv(tmp_path / "txs_features.csv")
    classes = (pristine / CLASSES).read_text().replace("unknown", "3")
    (tmp_path / "txs_classes.csv").write_text(classes)
    shutil.copy(pristine / EDGES, tmp_path / "txs_edgelist.csv")
    (tmp_path / "AddrTx_edgelist.csv").write_text("input_address,txId\nx,1\n")
    found = load(tmp_path)
    assert {"fees", "parents_mean_fees"} <= set(found.feature_names)
    assert_same(found.select([n for n in found.feature_names if "fees" not in n]), expected)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (FEATURES, lambda text: text[:-700], r"features.csv, row 490: \d+ of 167 fields.* cut off"),
        (FEATURES, without_last_lines, r"classes.csv, row 489: .* one of 3 .*features.csv lacks"),
        (CLASSES, without_last_lines, r"features.csv, row 488: .* one of 3 .*classes.csv lacks"),
        (CLASSES, lambda text: text + b"7,2\n", r"row 492: txId is '7', .* different downloads"),
        (EDGES, lambda text: text[:-4], r"edgelist.csv, row \d+: txId2 is .* cut off"),
        (CLASSES, lambda text: text.replace(b",2\n", b",0\n", 1), "class is '0', not 1"),
        (FEATURES, lambda text: text + text[: text.index(b"\n") + 1], "row 491: .* earlier row"),
        (FEATURES, lambda text: text.replace(b",-0.", b",x.", 1), "row 1: .* not a number"),
        (FEATURES, lambda text: text.replace(b"\n", b",1\n"), "no header and 168 columns"),
        (FEATURES, lambda text: b"", "empty"),
        (FEATURES, lambda text: gzip.compress(text)[:-9000], "features.csv: cannot be read"),
    ],
)
def test_a_fault_is_named(folder, name, change, message):
    rewrite(folder / name, change)
    with pytest.raises(InputError, match=message):
        load(folder)


@pytest.mark.parametrize("name", [CLASSES, EDGES])
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    with pytest.raises(InputError, match=f"put {name} beside it"):
        load(folder)


@settings(max_examples=25)
@given(cut=st.integers(1, 4000))
def test_a_cut_file_never_gives_blank_features(pristine, cut):
    try:
        table = read_features(Upload("features", (pristine / FEATURES).read_bytes()[:cut]))
    except InputError:
        return
    assert table.frame.width == 167 and not any(table.frame.null_count().row(0))


def test_the_real_sample(data):
    sample = load(data / "elliptic" / "sample200")
    assert [int((sample.labels == label).sum()) for label in (1, 0, -1)] == [41, 70, 89]
    assert sample.features[0, 0] == pytest.approx(-0.17230374)
