"""Tells type checkers that a function returns its table in the library that its input came in."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, cast, overload

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    from ._types import ModelLike, Table, TableLike

P = ParamSpec("P")


class OnTable(Protocol[P]):
    @overload
    def __call__(self, data: pd.DataFrame, *args: P.args, **kwargs: P.kwargs) -> pd.DataFrame: ...
    @overload
    def __call__(self, data: pl.DataFrame | pl.LazyFrame, *args: P.args, **kwargs: P.kwargs) -> pl.DataFrame: ...
    @overload
    def __call__(self, data: pa.Table, *args: P.args, **kwargs: P.kwargs) -> pa.Table: ...
    @overload
    def __call__(self, data: TableLike, *args: P.args, **kwargs: P.kwargs) -> Any: ...


class OnModelAndTable(Protocol[P]):
    @overload
    def __call__(self, model: ModelLike, data: pd.DataFrame, *args: P.args, **kwargs: P.kwargs) -> pd.DataFrame: ...
    @overload
    def __call__(self, model: ModelLike, data: pl.DataFrame | pl.LazyFrame, *args: P.args, **kwargs: P.kwargs) -> pl.DataFrame: ...
    @overload
    def __call__(self, model: ModelLike, data: pa.Table, *args: P.args, **kwargs: P.kwargs) -> pa.Table: ...
    @overload
    def __call__(self, model: ModelLike, data: TableLike, *args: P.args, **kwargs: P.kwargs) -> Any: ...


def on_table(function: Callable[Concatenate[TableLike, P], Table]) -> OnTable[P]:
    return cast(OnTable[P], function)


def on_model_and_table(function: Callable[Concatenate[ModelLike, TableLike, P], Table]) -> OnModelAndTable[P]:
    return cast(OnModelAndTable[P], function)
