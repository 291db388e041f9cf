"""An Elliptic folder, or any table with an edge list, as a dataset; and the recipes for them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import eye_array

from chainsieve.bitcoin.elliptic import FIRST_TEST_STEP, LABEL_COLUMN, TIME_COLUMN, find_elliptic
from chainsieve.bitcoin.graph import Graph
from chainsieve.bitcoin.joining import id_column_of, positions, unique_ids
from chainsieve.bitcoin.tables import Transactions, only_table
from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array, Dataset
from chainsieve.learning.data.labelled_tables import table_dataset
from chainsieve.learning.data.labels import label_column
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.evaluation.splits import Split
from chainsieve.learning.recipes import Bound, Recipe
from chainsieve.models.convolution import normalised
from chainsieve.progress import log
from chainsieve.tables.reading import read_table
from chainsieve.tables.table import Table

_USUAL_TIME_COLUMNS = (TIME_COLUMN, "time", "timestamp", "block_timestamp", "block_time")


@dataclass(frozen=True, eq=False)
class GraphContext:
    """The whole graph behind a dataset, whichever of its rows are in use."""

    graph: Graph
    ids: Array
    features: Array
    """Every node's own features and structure, which are the dataset's first columns."""
    feature_names: tuple[str, ...]
    own_names: tuple[str, ...]
    structure_names: tuple[str, ...]


def read_dataset(request: DataRequest) -> Dataset | None:
    """Every transaction, labelled or not, with its graph features. None if there is no graph."""
    if files := find_elliptic(request.files, request.edges):
        transactions = Transactions.of_elliptic(files)
        if files.classes is None and request.labels is None and not request.labels_optional:
            raise InputError(
                f"{transactions.table.name} has no labels: put elliptic_txs_classes.csv beside it"
            )
        if request.labels is None and files.classes is not None:
            # The classes are words by now, and Elliptic says which is fraud.
            request = replace(request, label=LABEL_COLUMN, positive=None)
        return _dataset(transactions, replace(request, time=TIME_COLUMN), FIRST_TEST_STEP)
    if request.edges is None:
        return None
    table = only_table(request.files)
    time = request.time or table.find(*_USUAL_TIME_COLUMNS)
    transactions = Transactions.of_table(table, request.edges, request.id, time)
    return _dataset(transactions, replace(request, time=time))


def _dataset(
    transactions: Transactions, request: DataRequest, test_from: float | None = None
) -> Dataset:
    table = transactions.table
    if request.labels is not None:
        table, request = _with_labels(table, read_table(request.labels), request)
    rows = table_dataset(table, request)
    shape = [name for name in rows.feature_names if name in transactions.structure_names]
    own = [name for name in rows.feature_names if name not in shape]
    # Elliptic's aggregate features are statistics over neighbours already.
    averaged = [n for n in own if n in table.frame and not n.lower().startswith("aggregate_")]
    means = dict(transactions.means_of(averaged))
    features = np.concatenate(
        [rows.features, *(column[:, None] for column in means.values())], axis=1, dtype=np.float32
    )
    assert rows.ids is not None
    return replace(
        rows,
        features=features,
        feature_names=(*rows.feature_names, *means),
        recipe=BOOSTER,
        split=_default_split(rows, test_from),
        distinct=not own,
        provenance={**rows.provenance, "graph": {"time_column": request.time}},
        context=GraphContext(
            transactions.graph,
            rows.ids,
            features[:, : len(rows.feature_names)],
            rows.feature_names,
            tuple(own),
            tuple(shape),
        ),
    )


def _with_labels(table: Table, listed: Table, request: DataRequest) -> tuple[Table, DataRequest]:
    """The table with the label column of another, which may list only some of its rows."""
    identifier, column = id_column_of(listed), label_column(listed, request.label)
    ids, listed_ids = (
        unique_ids(table, id_column_of(table, request.id)),
        unique_ids(listed, identifier),
    )
    listed.reject(positions(listed_ids, ids).is_null(), identifier, f"which {table.name} lacks")
    labels = listed.frame[column].gather(positions(ids, listed_ids))
    replaced = [name for name in map(table.find, (LABEL_COLUMN, column)) if name]
    frame = table.frame.drop(set(replaced)).with_columns(labels)
    return replace(table, frame=frame), replace(request, label=column)


def _default_split(rows: Dataset, test_from: float | None) -> Split | None:
    times = np.unique([] if rows.times is None else rows.times[rows.testable])
    if len(times) == 1:
        log.info("All labelled rows have one time, so they cannot be split by time")
    if len(times) < 2:
        return None
    spanned = test_from is not None and times[0] < test_from <= times[-1]
    return Split("time", test_size=0.3, test_from=test_from if spanned else None)


def _booster(seed: int) -> Any:
    from xgboost import XGBClassifier

    # Each tree sees few columns, so the model leans on many: single ones shift over time.
    return XGBClassifier(
        n_estimators=200,
        learning_rate=0.1,
        max_depth=6,
        colsample_bytree=0.3,
        max_bin=64,
        random_state=seed,
    )


def _gcn_on(dataset: Dataset) -> Bound:
    from chainsieve.learning.estimators.convolution import GraphConvolutionClassifier, NodeSets

    whole = dataset.context
    if not isinstance(whole, GraphContext):
        raise InputError("the GCN needs a graph: give an Elliptic folder, or a table and --edges")
    # The audit's repairs hold for the neighbours too.
    names = tuple(name for name in whole.feature_names if name in dataset.feature_names)
    features = whole.features[:, [whole.feature_names.index(name) for name in names]]
    features[np.isnan(features) & np.isin(names, dataset.provenance.get("blank_as_zero", []))] = 0
    each_alone = eye_array(len(features), dtype=np.float32, format="csr")
    subjects = NodeSets(normalised(whole.graph.links), features, each_alone)
    nodes = positions(pl.Series(dataset.ids), pl.Series(whole.ids)).to_numpy()
    bound = replace(GCN, build=lambda seed: GraphConvolutionClassifier(subjects, random_state=seed))
    return Bound(bound, nodes[:, None], names)


def _unbound(_: int) -> Any:
    raise InputError("bitcoin-gcn has no parameters to tune")


BOOSTER = Recipe("bitcoin", "Boosted trees, the default for transaction graphs", _booster)
GCN = Recipe("bitcoin-gcn", "Graph convolutional network (extra `deep`)", _unbound, bind=_gcn_on)
RECIPES = (BOOSTER, GCN)
