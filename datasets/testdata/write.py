"""Writes the files beside it, from two made-up rows. Last run with pandas 3.0, Polars 1.44 and DuckDB 1.5."""

import sys

ROWS = {
    "text": ["my parcel is late, late, late, late", None],
    "label": ["NA", "007"],
    "lat": [53.5, -0.25],
    "spans": [[{"end": 2, "label": "X"}], []],
}

if "pandas" in sys.argv:
    import pandas

    table = pandas.DataFrame(ROWS).astype({"label": "category"})
    table.to_parquet("rows-pandas-lz4.parquet", compression="lz4", data_page_version="2.0", row_group_size=1)
    table.to_feather("rows-pandas.feather")

if "polars" in sys.argv:
    import polars

    table = polars.DataFrame(ROWS).cast({"label": polars.Categorical})
    table.write_parquet("rows-polars.parquet")
    table.write_parquet("rows-polars-lz4.parquet", compression="lz4")
    table.write_ipc("rows-polars.arrow")
    table.write_ipc("rows-polars-zstd.arrow", compression="zstd")
    table.write_ipc_stream("rows-polars.arrows")
    table.clear().write_ipc_stream("empty-polars.arrows")

if "duckdb" in sys.argv:
    import duckdb

    duckdb.sql("COPY (FROM 'rows-polars.parquet') TO 'rows-duckdb.parquet'")
    duckdb.sql("COPY (FROM 'rows-polars.parquet') TO 'rows-duckdb-lz4.parquet' (COMPRESSION lz4)")
    duckdb.sql("COPY (FROM 'rows-polars.parquet') TO 'rows-duckdb-v2.parquet' (PARQUET_VERSION V2)")
    duckdb.sql("COPY (SELECT [lat] AS lats FROM 'rows-polars.parquet') TO 'split-list-duckdb.parquet' (PARQUET_VERSION V2)")
    duckdb.sql(
        "COPY (SELECT nullif(range, 1) AS n, (n / 2)::FLOAT AS half FROM range(5000))"
        " TO 'counting-duckdb-v2.parquet' (PARQUET_VERSION V2, COMPRESSION zstd)"
    )
    duckdb.sql("COPY (SELECT INTERVAL '1 day 13:05:24.5' AS wait) TO 'interval-duckdb.parquet'")

if "pyarrow" in sys.argv:
    import datetime
    import decimal

    import pyarrow
    from pyarrow import parquet

    words = [None if n % 7 == 3 else "word " + str(n // 3) for n in range(200)]
    numbers = [None if n % 5 == 2 else (-3) ** (n % 39) for n in range(200)]
    parquet.write_table(
        pyarrow.table({"prefixed": words, "sized": words, "wide": numbers, "narrow": pyarrow.array(range(0, -400, -2), "int32")}).slice(0, 140),
        "deltas-pyarrow.parquet",
        use_dictionary=False,
        compression="none",
        store_schema=False,
        write_statistics=False,
        column_encoding={"prefixed": "DELTA_BYTE_ARRAY", "sized": "DELTA_LENGTH_BYTE_ARRAY", "wide": "DELTA_BINARY_PACKED", "narrow": "DELTA_BINARY_PACKED"},
    )
    parquet.write_table(pyarrow.table({"text": ["a parcel"], "label": ["late"]}), "checksums-pyarrow.parquet", compression="none", write_statistics=False, write_page_checksum=True)
    kinds = {
        "never": [datetime.datetime(9999, 12, 31), None],
        "wait": [datetime.timedelta(hours=37, seconds=324), None],
        "waits": [[datetime.timedelta(seconds=-1.5)], None],
        "price": [decimal.Decimal("-12.50"), None],
        "small": pyarrow.array([-8, None], "int8"),
        "nothing": pyarrow.nulls(2),
        "pairs": pyarrow.array([[("a", [1, None])], []], pyarrow.map_(pyarrow.string(), pyarrow.list_(pyarrow.int64()))),
    }
    parquet.write_table(pyarrow.table(kinds), "kinds-pyarrow.parquet", use_deprecated_int96_timestamps=True, data_page_version="2.0", row_group_size=1)
