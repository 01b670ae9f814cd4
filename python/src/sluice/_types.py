"""The types of arguments that several modules take."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy.typing as npt
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    from ._classifier import Classifier


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Location: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = "pd.DataFrame | pl.DataFrame | pa.Table"
Values: TypeAlias = "pd.Series[Any] | pl.Series | pa.Array[Any] | pa.ChunkedArray[Any] | npt.NDArray[Any] | Sequence[Any]"
TableLike: TypeAlias = "Table | pl.LazyFrame | ArrowStream | Values | Mapping[str, Any] | Location"
ModelLike: TypeAlias = "Classifier | Location"
