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
