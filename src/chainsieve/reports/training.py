"""The HTML reports of `audit`, `evaluate`, `train` and `reproduce`."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from chainsieve.errors import InputError
from chainsieve.learning.evaluation.held_out import Evaluation
from chainsieve.learning.study import Study
from chainsieve.models.convert import to_predictor
from chainsieve.reports import training_pictures as draw
from chainsieve.reports.about import About
from chainsieve.reports.page import number, render

_COMPARED = ("fraud_f1", "fraud_precision", "fraud_recall", "accuracy", "recall_at_1pct_fpr")
_EXPLAINED_ROWS = 200


def training_report(study: Study) -> str:
    """The audit and pictures of the data as it was given, then whatever was tested on it."""
    given, tested = study.given.take(study.given.testable), study.evaluations
    curves = study.curves
    figures = {evaluation.model: evaluation.metrics(study.costs) for evaluation in tested}
    compared = {model: [values[name] for name in _COMPARED] for model, values in figures.items()}
    return render(
        "training.html",
        _about(study),
        study=study,
        given=given,
        shown_columns=draw.MOST_COLUMNS,
        balance=draw.class_balance(given),
        missing=draw.missing_values(given),
        correlations=draw.correlation_matrix(given),
        distributions=draw.distributions(given),
        learning_curves=None if curves is None else draw.learning_curves(curves),
        metrics=_by_model(study.rows) if tested else None,
        side_by_side=tested and draw.side_by_side(compared, _COMPARED, ""),
        curves=tested and draw.curves(tested),
        models=[(one.model, draw.confusion(one), _importances(one)) for one in tested],
    )


def reproduction_report(paper: str, rows: pl.DataFrame, files: Sequence[str]) -> str:
    """Published beside measured: each model's first metric as bars, then every row."""
    metric = rows["metric"][0] if rows.height else ""
    main = rows.filter(metric=metric)
    models = main["model"].unique(maintain_order=True).to_list()
    series = {"published": dict(main.select("model", "published").iter_rows())}
    for (protocol,), part in main.group_by("protocol", maintain_order=True):
        series[f"{protocol} protocol"] = dict(part.select("model", "measured").iter_rows())
    bars = {label: [values.get(model) for model in models] for label, values in series.items()}
    picture = draw.side_by_side(bars, models, metric) if models else None
    about = About(f"Reproduction of {paper}", files=files, models=models)
    return render("reproduction.html", about, rows=rows, picture=picture)


def _about(study: Study) -> About:
    names = study.rows.get_column("model", default=pl.Series()).unique(maintain_order=True)
    models = [f"{name} ({study.model.id})" if study.model else name for name in names]
    title = f"{'Models tested on' if models else 'Audit of'} {', '.join(study.files)}"
    return About(title, files=study.files, models=models)


def _by_model(rows: pl.DataFrame) -> pl.DataFrame:
    cells = [
        number(value) + ("" if low is None else f" ({number(low)} to {number(high)})")
        for value, low, high in rows.select("value", "low", "high").iter_rows()
    ]
    spelled = rows.with_columns(cell=pl.Series(cells))
    return spelled.pivot("model", index="metric", values="cell", aggregate_function="first")


def _importances(evaluation: Evaluation) -> str | None:
    """Mean absolute contributions on the last fold's test rows, if the model has reasons."""
    dataset, rows = evaluation.dataset, evaluation.rows[evaluation.folds == evaluation.folds[-1]]
    features = dataset.features[rows[:: 1 + len(rows) // _EXPLAINED_ROWS]]
    if getattr(evaluation.estimator, "n_features_in_", None) != features.shape[1]:
        return None
    try:
        contributions = to_predictor(evaluation.estimator, features).explain(features)[1]
    except InputError:
        return None
    return draw.importances(dataset.feature_names, np.abs(contributions).mean(axis=0))
