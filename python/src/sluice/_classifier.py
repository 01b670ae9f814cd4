"""Sluice's classifier as a scikit-learn estimator."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack, overload

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ._display import Progress, report_frame
from ._jobs import as_list, notes_in, result_in, run_for_result, send
from ._keys import PredictKeys, TrainKeys, TrainParameters
from ._labels import LabelForm, Target
from ._model import Model
from ._process import Process
from ._reference import takes_keys_of
from ._result import Result
from ._tables import Input, is_location, list_array, to_users_table

if TYPE_CHECKING:
    import polars as pl

    from ._types import Location, Table, TableLike, Values

_UNNAMED = "unnamed"
# The keys that name a model's input columns, in the order in which the model lists them, and their names in the model.
_INPUT_KEYS = {"text": "text", "option": "options", "number": "numbers"}


@takes_keys_of("train")
class Classifier(TrainParameters, ClassifierMixin, BaseEstimator):
    """A text classifier that handles the rows it is sure of at a promised precision, and leaves the rest to people.

    With a `name`, `fit` registers a version, as `sluice train` does. Without one it leaves the store as it was, and the
    model lives in this object, its pickles and the file that `save` writes. `label` and `labels` are needed only if
    `fit` gets no `y`. A table may be a frame, and `from_` a fitted Classifier.

    Attributes
    ----------
    classes_
        The labels, in the order of `predict_proba`'s columns.
    version_
        The model's `name@version`.
    result_
        What training found: the promise, the metrics and the report. A loaded model has None.
    """

    classes_: npt.NDArray[Any]
    version_: str
    result_: Result | None
    _inherited_name: str | None = None

    def fit(self, X: TableLike | None = None, y: Values | Table | None = None, **keys: Unpack[TrainKeys]) -> Self:
        """Trains on the rows of X, which may also be a file or `clickhouse:...` if `label` names its column.

        y has a label or a list of tags for each row, by position. It may also be a matrix of 0 and 1, a frame with a
        cascade's columns from coarse to fine, or the name of a column of X. Keys apply to this fit only.
        """
        job: dict[str, Any] = {**self.get_params(deep=False), **keys}
        if self.name == self._inherited_name and "name" not in keys:
            job["name"] = None
        if isinstance(y, str):
            job["labels" if job["labels"] else "label"], y = y, None
        job["data"], form = X, None
        if y is not None or not (X is None or is_location(X)):
            job["data"], form = _training_table(X, y, job)
        is_registered = job["name"] is not None
        with Progress("train") as progress:
            request = {"kind": "train", "send_model": True, "unregistered": not is_registered}
            reply = send(request, {**job, "name": job["name"] if is_registered else _UNNAMED}, progress)
            result = result_in(reply)
            if not is_registered:  # Its report's file is gone, and it is nobody's current version.
                fields = {key: value for key, value in result.items() if key not in ("report", "promoted", "outcome")}
                result = Result(fields, result["answer"], result.html, {})
            progress.finish(f"{result['model'] if is_registered else 'Not registered'}: {result['answer']}", notes_in(result))
        self._adopt(Model.in_reply(reply), form, result.html)
        self.result_ = result
        return self

    def predict(self, X: TableLike) -> npt.NDArray[Any]:
        """Returns the likeliest answer for every row, sure or not, in the type and shape of the labels that it learned."""
        decided = self._decide(self._input(X), {"top": 0})
        return self._form.predictions(decided, self._stages)

    def predict_proba(self, X: TableLike) -> npt.NDArray[np.float32]:
        """Returns each row's probability of each of `classes_`."""
        rows = self._input(X)
        scored = self._model.score(rows.to_arrow(self._model.description["columns"]), {"top": 0}, probabilities=True)
        probabilities = np.zeros((len(rows), len(self.classes_)), np.float32)
        probabilities[:, self._places] = np.asarray(list_array(scored.column(0)).flatten()).reshape(len(rows), len(self._places))
        return probabilities

    @overload
    def decide(self, X: pd.DataFrame | pd.Series[Any], **keys: Unpack[PredictKeys]) -> pd.DataFrame: ...
    @overload
    def decide(self, X: pl.DataFrame | pl.LazyFrame | pl.Series, **keys: Unpack[PredictKeys]) -> pl.DataFrame: ...
    @overload
    def decide(self, X: pa.Table, **keys: Unpack[PredictKeys]) -> pa.Table: ...
    @overload
    def decide(self, X: TableLike, **keys: Unpack[PredictKeys]) -> Any: ...
    @takes_keys_of("predict")
    def decide(self, X: TableLike, **keys: Unpack[PredictKeys]) -> Any:
        """Returns the columns that `sluice predict` adds, on the index of X and in its library.

        They start with `predicted`, `confidence`, `decision` (`auto` or `review`) and `suggestions`, which is a list.
        """
        rows = self._input(X)
        decided = to_users_table(self._decide(rows, dict(keys)), rows, same_rows=True)
        if self._form.categories is not None and isinstance(decided, pd.DataFrame):
            decided["predicted"] = decided["predicted"].astype(self._form.categories)
        return decided

    def score(self, X: TableLike, y: Values | Table, sample_weight: Values | None = None) -> float:
        """Returns the share of rows whose whole answer is right. Rows with no label do not count."""
        self._require_fit()
        labels = self._model.description["labels"]
        is_plain = len(self._stages) == 1 and not labels.get("multi_label") and not labels.get("map") and not pd.isna(np.asarray(y)).any()
        if is_plain or sample_weight is not None:
            return float(super().score(X, y, sample_weight))
        result = run_for_result({"kind": "evaluate", "unregistered": True}, {"model": self, "data": self._labelled(X, y)})
        return float(result["metrics"]["accuracy"])

    def save(self, path: Location) -> None:
        """Writes the file that `sluice models export` would, which `load` and every command take. Name it `*.sluice`."""
        Path(path).expanduser().write_bytes(self._as_file()[1])

    def set_params(self, **params: Any) -> Self:
        if "name" in params:
            self._inherited_name = None
        super().set_params(**params)
        return self

    def __sklearn_clone__(self) -> Self:
        """A clone is fitted on a fold, so it must not become the current version of the original's name."""
        clone: Self = super().__sklearn_clone__()
        clone._inherited_name = self.name
        clone.from_ = self.from_  # A clone of it would be unfitted.
        return clone

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = tags.input_tags.allow_nan = tags.input_tags.one_d_array = True
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        return tags

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if report := getattr(self, "_report", None):
            return {"text/plain": repr(self), "text/html": report_frame(report)}
        return dict(super()._repr_mimebundle_(**options))

    def _adopt(self, model: Model, form: LabelForm | None, report: str | None) -> None:
        described = model.description
        self._model, self._report = model, report
        self._stages: list[str] = described["labels"]["columns"]
        self._form = (form or LabelForm.recorded_in(described["labels"])).fitted_to(described["task"])
        self.classes_, self._places = self._form.classes(described["task"])
        self.version_ = described["id"]
        self.feature_names_in_ = np.array(described["columns"], object)
        self.n_features_in_ = len(described["columns"])

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)

    def _as_file(self) -> tuple[str, bytes]:
        self._require_fit()
        return self._model.file_name, self._model.content

    def _input(self, X: Any) -> Input:
        self._require_fit()
        return Input.of(X, self._model.description["columns"])

    def _labelled(self, X: Any, y: Any) -> Any:
        """Returns X with y in the columns where the model looks for labels."""
        if y is None:
            return X if is_location(X) else self._input(X)
        return Target.of(y).beside(self._input(X), self._stages)

    def _decide(self, rows: Input, keys: dict[str, Any]) -> pa.Table:
        only = () if keys.get("rules") else self._model.description["columns"]
        return self._restore_labels(self._model.score(rows.to_arrow(only), keys))

    def _restore_labels(self, table: pa.Table) -> pa.Table:
        return self._form.restore(table, self._stages)


def _training_table(X: Any, y: Any, job: dict[str, Any]) -> tuple[Input, LabelForm | None]:
    """Returns the table to train on, and fills in the keys that follow from X and y."""
    table = Input.of(X, [column for key in _INPUT_KEYS for column in as_list(job.get(key))])
    named = as_list(job["labels"]) or as_list(job["label"])
    unnamed = [name for name in table.names if name not in named]
    if job["text"] is None and len(unnamed) == 1:
        job["text"] = unnamed
    if y is None:
        if not named or not set(named) <= set(table.names):
            return table, None
        target = Target.in_columns(table, named)
    else:
        target = Target.of(y)
        named = named or target.names
        table = target.beside(table, named)
    if job["labels"] is None:
        job["label"], job["labels"] = (None, named[0]) if target.has_tags else (named, None)
    if job["label_type"] is not None:
        return table, None
    form = target.form()
    job["label_type"] = form.type_names()
    return table, form


def load(model: Location) -> Classifier:
    """Returns a fitted Classifier for `name`, `name@version`, `name@alias` or an exported file.

    It stays that version when an alias moves. Its parameters name its columns, and it has no `name`.
    """
    process = Process()
    try:
        reply = process.request({"open": model if isinstance(model, str) else os.path.abspath(os.path.expanduser(model))})
    except BaseException:
        process.close()
        raise
    inputs, labels = reply.body["model"]["inputs"], reply.body["model"]["labels"]
    parameters = {key: inputs[own] for key, own in _INPUT_KEYS.items() if inputs.get(own)}
    parameters |= {"labels": labels["columns"][0]} if labels.get("multi_label") else {"label": labels["columns"]}
    classifier = Classifier(**parameters)
    classifier._adopt(Model.in_reply(reply, process), None, reply.files["report"].decode() if "report" in reply.files else None)
    classifier.result_ = None
    Progress("load").finish(notes=reply.body.get("notes", []))
    return classifier
