"""The pictures of the training report, as `data:` addresses."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from sklearn.preprocessing import QuantileTransformer

from chainsieve.learning.data.dataset import Array, Dataset
from chainsieve.learning.estimators.preparation import correlations
from chainsieve.learning.evaluation.held_out import Evaluation

MOST_COLUMNS = 50

_CLASSES = ("ordinary", "fraud")
_COLOURS = ("#3b76af", "#c9463d")
_SAMPLE_ROWS = 2000


def class_balance(dataset: Dataset) -> str:
    figure, axes = _canvas(5, 1.6)
    counts = np.bincount(dataset.labels, minlength=2)
    bars = axes.barh(_CLASSES, counts, color=_COLOURS)
    axes.bar_label(bars, [f" {count:,} ({count / counts.sum():.1%})" for count in counts])
    axes.set_xlim(0, counts.max() * 1.4)
    return _address(figure)


def missing_values(dataset: Dataset) -> str | None:
    blank = np.isnan(dataset.features)
    shares = np.array([blank[dataset.labels == label].mean(axis=0) for label in (0, 1)])
    columns = np.argsort(-shares.max(axis=0), kind="stable")[: min(blank.any(axis=0).sum(), 25)]
    if not len(columns):
        return None
    figure, axes = _canvas(6, 1.2 + 0.22 * len(columns))
    for label, name in enumerate(_CLASSES):
        places = np.arange(len(columns)) + 0.4 * label - 0.2
        axes.barh(places, 100 * shares[label, columns], 0.4, color=_COLOURS[label], label=name)
    _name_rows(axes, [dataset.feature_names[column] for column in columns])
    axes.set_xlabel("% of the class's rows that are blank")
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return _address(figure)


def correlation_matrix(dataset: Dataset) -> str:
    names = dataset.feature_names[:MOST_COLUMNS]
    side = 4 + 0.13 * len(names)
    figure, axes = _canvas(side + 1, side)
    image = axes.imshow(correlations(dataset.features[:, : len(names)]), "RdBu_r", vmin=-1, vmax=1)
    _name_rows(axes, names)
    axes.set_xticks(range(len(names)), map(_plain, names), rotation=90, fontsize=8)
    figure.colorbar(image, shrink=0.6, label="Pearson's r")
    return _address(figure)


def distributions(dataset: Dataset) -> str:
    """Box plots, each column scaled to its own range, before and after the quantile transform."""
    names = dataset.feature_names[:MOST_COLUMNS]
    raw = dataset.features[:: 1 + len(dataset) // _SAMPLE_ROWS, : len(names)].astype(np.float64)
    with warnings.catch_warnings(action="ignore"):
        ranked = QuantileTransformer(n_quantiles=200).fit_transform(raw)
        scaled = (raw - np.nanmin(raw, axis=0)) / (np.nanmax(raw, axis=0) - np.nanmin(raw, axis=0))
    figure, both = _canvas(10, 1.2 + 0.2 * len(names), 2)
    for axes, values, title in zip(both, (scaled, ranked), ("Before", "After"), strict=True):
        boxes = [cells[~np.isnan(cells)] for cells in values.T]
        dots = {"markersize": 1.5, "alpha": 0.4}
        axes.boxplot(boxes, positions=range(len(names)), orientation="horizontal", flierprops=dots)
        axes.set_title(title)
        _name_rows(axes, names if title == "Before" else [""] * len(names))
    return _address(figure)


def confusion(evaluation: Evaluation) -> str:
    counts = evaluation.outcomes.confusion()
    shares = counts / counts.sum(axis=1, keepdims=True)
    figure, axes = _canvas(3.6, 3.2)
    axes.imshow(shares, "Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        text = f"{count:,}\n{shares[row, column]:.1%}"
        axes.text(column, row, text, ha="center", va="center", color=colour)
    axes.set(xlabel="predicted", ylabel="actual", xticks=[0, 1], yticks=[0, 1])
    axes.set(xticklabels=_CLASSES, yticklabels=_CLASSES)
    return _address(figure)


def curves(evaluations: Sequence[Evaluation]) -> str:
    figure, (roc, precision) = _canvas(10, 4.2, 2)
    for evaluation in evaluations:
        false, true = evaluation.outcomes.curve()
        roc.plot(false / false[-1], true / true[-1], label=_plain(evaluation.model))
        precision.step(true[1:] / true[-1], true[1:] / (true + false)[1:])
    roc.set_xscale("symlog", linthresh=1e-3)
    roc.set(title="ROC", xlabel="false-alarm rate", ylabel="recall", xlim=(0, 1), ylim=(0, 1.02))
    precision.set(title="Precision and recall", xlabel="recall", ylabel="precision", ylim=(0, 1.02))
    roc.legend(loc="lower right", frameon=False)
    return _address(figure)


def importances(names: Sequence[str], weights: Array) -> str:
    top = np.argsort(-weights)[:15]
    figure, axes = _canvas(6, 1 + 0.22 * len(top))
    axes.barh(range(len(top)), 100 * weights[top] / (weights.sum() or 1), color=_COLOURS[0])
    _name_rows(axes, [names[column] for column in top])
    axes.set_xlabel("% of all contributions to scores")
    return _address(figure)


def side_by_side(
    series: Mapping[str, Sequence[float | None]], names: Sequence[str], title: str
) -> str:
    """A group of bars for each name, with one bar from each series."""
    figure, axes = _canvas(8, 1.2 + 0.16 * len(names) * (len(series) + 1))
    height = 0.8 / len(series)
    for number, (label, values) in enumerate(series.items()):
        places = np.arange(len(names)) - 0.4 + height * (number + 0.5)
        bars = axes.barh(places, np.array(values, dtype=float), height, label=_plain(label))
        axes.bar_label(bars, fmt=" %.3f", fontsize=7)
    _name_rows(axes, names)
    axes.set(xlim=(0, 1.08), xlabel=title)
    figure.legend(loc="outside upper right", ncols=min(len(series), 4), frameon=False)
    return _address(figure)


def learning_curves(points: pl.DataFrame) -> str:
    figure, axes = _canvas(8, 4.2)
    points = points.filter(metric="macro_f1")
    for (model,), line in points.group_by("model", maintain_order=True):
        axes.errorbar(
            line["examples"], line["value"], line["spread"], label=_plain(model), capsize=3
        )
    sizes = points["examples"].unique().to_list()
    axes.set(xscale="log", xlabel="training examples of each class", ylabel="macro F1")
    axes.set_xticks(sizes, map(str, sizes))
    axes.legend(frameon=False)
    return _address(figure)


def _canvas(width: float, height: float, panels: int = 1) -> tuple[Figure, Any]:
    figure = Figure((width, height), layout="constrained")
    axes = figure.subplots(1, panels)
    for panel in figure.axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _name_rows(axes: Any, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), map(_plain, names), fontsize=8)
    axes.set_ylim(len(names) - 0.5, -0.5)


def _plain(name: str) -> str:
    """Matplotlib reads text between dollar signs as a formula."""
    return (name if len(name) <= 36 else f"{name[:35]}…").replace("$", r"\$")


def _address(figure: Figure) -> str:
    image = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # Such as a name with letters the font lacks.
        figure.savefig(image, format="png", dpi=110)
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
