"""Verdicts and reasons for the rows of a table. It needs no training library."""

from typing import Any

import msgspec
import numpy as np
import polars as pl

from chainsieve.errors import InputError
from chainsieve.findings import REASON_SEPARATOR, Verdict
from chainsieve.learning.data.dataset import Array
from chainsieve.learning.data.identifiers import ID_COLUMNS
from chainsieve.learning.data.table_features import empty_rows, feature_matrix
from chainsieve.models.classifiers import Linear
from chainsieve.models.convolution import GraphNetwork, mean_within_two_hops, normalised
from chainsieve.models.model import Model
from chainsieve.models.parts import Predictor, require_array
from chainsieve.models.trees import TreeEnsemble
from chainsieve.tables.table import Table, column_key

ORDINARY_MEDIANS = "ordinary_medians"

_REASONS = 3
_EMPTY = "the row is empty: it has only blanks or zeros where the model needs a history"
_INFINITE = " is infinite, which the model cannot judge"
_LOW = "not flagged: over 1% of ordinary rows score as high"
_SATURATED = "it has the highest possible score, but so do over 1% of ordinary rows"
_NO_SINGLE_CAUSE = "no single column accounts for the score"


class _Layout(msgspec.Struct):
    """What the reader and the safeguards recorded in the model's provenance."""

    id_column: str | None = None
    categories: dict[str, tuple[str, str]] = msgspec.field(default_factory=dict)
    blank_as_zero: set[str] = msgspec.field(default_factory=set)
    unknown_if_empty: set[str] = msgspec.field(default_factory=set)


class TableScorer:
    """Matches a table's columns to a model's features by name, and judges each row."""

    def __init__(self, model: Model) -> None:
        self.model = model
        names = model.feature_names
        try:
            self._layout = msgspec.convert(model.provenance, _Layout)
        except msgspec.ValidationError as error:
            raise InputError(f"the model's description of its table is damaged: {error}") from None
        self._filled = np.array([name in self._layout.blank_as_zero for name in names])
        self._essential = np.array([name in self._layout.unknown_if_empty for name in names])
        medians = model.attachments.get(ORDINARY_MEDIANS, np.full(len(names), np.nan))
        require_array(medians, "the model's list of medians", np.float64, len(names), finite=False)
        self._usual = (" (ordinary median " + _spelled(medians) + ")").fill_null("")

    def score(self, table: Table, first_number: int = 1, links: Any = None) -> pl.DataFrame:
        """One result a row. Without an id column, rows are numbered from `first_number`.

        `links` is the rows' sparse adjacency, which only a graph network reads.
        """
        features = feature_matrix(table, self.model.feature_names, self._layout.categories)
        blank, infinite = np.isnan(features), np.isinf(features)
        empty, unusable = blank.all(axis=1), np.flatnonzero(infinite.any(axis=1))
        if self._essential.any():
            empty |= empty_rows(features[:, self._essential])
        features[(blank & self._filled) | infinite] = 0
        scores, explained, contributions = self._judge(features, links)
        scores[empty] = scores[unusable] = np.nan
        flagged = scores >= self.model.thresholds.elevated
        reasons = pl.repeat(_LOW, len(scores), eager=True)
        if len(explained):
            pushes = contributions * np.where(flagged[explained], 1, -1)[:, None]
            shown = features[explained] if links is None else mean_within_two_hops(features, links)
            reasons.scatter(explained, self._reasons(shown, pushes, flagged[explained]))
        culprits = pl.Series(self.model.feature_names).gather(infinite[unusable].argmax(axis=1))
        reasons.scatter(unusable, culprits + _INFINITE)
        # A coarse model, such as a hard vote, may be unable to flag anything. That is not `low`.
        saturated = np.flatnonzero(~flagged & (scores > 1 - 1e-9))
        verdicts = pl.Series("verdict", self.model.thresholds.verdicts(scores), pl.String)
        reasons.scatter(saturated, _SATURATED)
        return pl.DataFrame(
            [
                self._ids(table, first_number),
                verdicts.scatter(saturated, Verdict.UNKNOWN.value),
                pl.Series("score", scores, nan_to_null=True),
                reasons.scatter(np.flatnonzero(empty), _EMPTY).alias("reasons"),
            ]
        )

    def _judge(self, features: Array, links: Any) -> tuple[Array, Array, Array]:
        """All scores, the rows that get reasons, and those rows' contributions."""
        predictor = self.model.predictor
        if isinstance(predictor, GraphNetwork) and links is not None:
            scores, contributions = predictor.explain_nodes(features, normalised(links))
            return scores, np.arange(len(scores)), contributions
        if _explains_cheaply(predictor):
            scores, contributions = predictor.explain(features)
            return scores, np.arange(len(scores)), contributions
        scores = predictor.scores(features)
        flagged = np.flatnonzero(scores >= self.model.thresholds.elevated)
        return scores, flagged, predictor.explain(features[flagged])[1]

    def _reasons(self, features: Array, pushes: Array, flagged: Array) -> pl.Series:
        """The columns that pushed each row furthest towards its verdict."""
        names, rows = pl.Series(self.model.feature_names), np.arange(len(features))
        is_category, verb = names.is_in(list(self._layout.categories)), " is "
        if isinstance(self.model.predictor, GraphNetwork):
            is_category, verb = names.is_null(), " within two hops averages "
        sentences = []
        for rank in range(_REASONS):
            column = pushes.argmax(axis=1)
            name, value = names.gather(column), features[rows, column]
            sentences.append(
                pl.when(pl.Series(pushes[rows, column] <= 0))
                .then(None)
                .when(is_category.gather(column) & pl.Series(value == 1))
                .then(name)
                .when(is_category.gather(column))
                .then(name.str.replace(" is ", " is not ", literal=True))
                .otherwise(
                    name + verb + _spelled(value).fill_null("blank") + self._usual.gather(column)
                )
                .alias(str(rank))
            )
            pushes[rows, column] = 0
        joined = pl.concat_str(sentences, separator=REASON_SEPARATOR, ignore_nulls=True)
        lead = (
            pl.when(pl.Series(flagged))
            .then(pl.lit(""))
            .otherwise(pl.lit("not flagged, mainly as "))
        )
        text = pl.when(joined == "").then(pl.lit(_NO_SINGLE_CAUSE)).otherwise(lead + joined)
        return pl.select(text).to_series()

    def _ids(self, table: Table, first_number: int) -> pl.Series:
        column = table.find(*filter(None, [self._layout.id_column]), *ID_COLUMNS)
        if column is None:
            return pl.Series("id", np.arange(table.frame.height) + first_number).cast(pl.String)
        ids = table.frame[column].cast(pl.String).str.strip_chars()
        if column_key(column) == "address":
            # Only hexadecimal addresses ignore letter case; Bitcoin's do not.
            lower = ids.str.to_lowercase()
            return lower.zip_with(lower.str.starts_with("0x").fill_null(False), ids).alias(
                "address"
            )
        return ids.alias("id")


def _explains_cheaply(predictor: Predictor) -> bool:
    """Others cost one scoring a feature, and give reasons only for the rows that they flag."""
    inner = getattr(predictor, "predictor", None)
    return (
        isinstance(predictor, TreeEnsemble | Linear) if inner is None else _explains_cheaply(inner)
    )


def _spelled(values: Array) -> pl.Series:
    """Whole numbers in full and others to six digits. NaN is null."""
    numbers = pl.Series(values, nan_to_null=True)
    short = numbers.zip_with(numbers == numbers.floor(), numbers.round_sig_figs(6))
    return short.cast(pl.String).str.strip_suffix(".0")
