"""Joint statistics and clusters of three parties' tables, with DataFrames in and out."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from biprime import _native
from biprime._bounds import warn

if TYPE_CHECKING:
    import pandas as pd

File: TypeAlias = "str | os.PathLike[str]"
Table: TypeAlias = "pd.DataFrame | File"


@dataclass(frozen=True)
class Clusters:
    """What k-means has found. Clusters are numbered from 0."""

    centroids: pd.DataFrame
    sizes: list[int]
    #: For each table in this process, by its index, or for a file by the numbers of its rows.
    labels: list[pd.Series[int]]
    iterations: int
    converged: bool | None
    resolution: float


def stats(
    *tables: Table,
    member: _native.Member | None = None,
    by: str | Sequence[str] = (),
    stats: str | Sequence[str] | None = None,
    least_rows: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The figures of each column, and of each group, as `biprime compute stats` gives them.

    It takes up to three `tables`, or as a `member` at most its own. What is withheld is NaN.
    """
    import pandas as pd

    by, figures = names(by), None if stats is None else names(stats)
    sources, options = [source(table) for table in tables], with_columns(tables, by, options)
    found = unpacked(_native.statistics(sources, member, by, figures, least_rows, **options))
    groups = found.get("groups") or [{"by": {}, "columns": found["columns"]}]
    keys = [(*group["by"].values(), name) for group in groups for name in group["columns"]]
    rows = [figures for group in groups for figures in group["columns"].values()]
    index = pd.MultiIndex.from_tuples(keys, names=[*by, "column"])
    frame = pd.DataFrame(rows, index if by else index.get_level_values(0))
    return frame.drop(columns="exact", errors="ignore").astype(
        {name: float for name in frame if frame[name].isna().all()}
    )


def kmeans(
    *tables: Table,
    k: int,
    member: _native.Member | None = None,
    init: Table = "kmeans++",
    **options: Any,
) -> Clusters:
    """Clusters all parties' rows, as `biprime compute kmeans` does."""
    import pandas as pd

    sources, options = [source(table) for table in tables], with_columns(tables, [], options)
    found = unpacked(_native.kmeans(sources, member, k, source(init), **options))

    def labels(table: Table, rows: list[list[int]]) -> pd.Series[int]:
        lines, clusters = [row[0] for row in rows], [row[1] for row in rows]
        if isinstance(table, pd.DataFrame):
            # The header is the first line.
            return pd.Series(clusters, table.index[[line - 2 for line in lines]], dtype=int)
        return pd.Series(clusters, lines, dtype=int)

    return Clusters(
        centroids=pd.DataFrame(found["centroids"], columns=found["columns"]),
        sizes=found["sizes"],
        labels=[labels(table, rows) for table, rows in zip(tables, found["labels"], strict=False)],
        iterations=found["iterations"],
        converged=found["converged"],
        resolution=found["resolution"],
    )


def source(table: Table) -> bytes | File:
    if isinstance(table, str | os.PathLike):
        return table
    if not hasattr(table, "convert_dtypes") or table.columns.nlevels > 1:
        raise TypeError("a table is a file, or a pandas DataFrame with one row of names")
    # An id must not turn into 1001.0 because another is missing.
    return table.convert_dtypes().to_csv(index=False, lineterminator="\n").encode()


def with_columns(tables: Sequence[Table], by: list[str], options: dict[str, Any]) -> dict[str, Any]:
    """DataFrames say themselves which of their columns are numbers."""
    import pandas as pd

    frames = [table for table in tables if isinstance(table, pd.DataFrame)]
    if options.get("columns") is not None or not frames or len(frames) < len(tables):
        return options
    kinds = {"integer", "floating", "mixed-integer-float", "decimal"}
    columns = [(str(name), x) for frame in frames for name, x in frame.items() if name not in by]
    numeric = dict.fromkeys(name for name, x in columns if pd.api.types.infer_dtype(x) in kinds)
    if others := sorted({name for name, _ in columns} - set(numeric)):
        warn(f"columns that are not numbers are left out: {', '.join(others)}")
    return options | {"columns": list(numeric)}


def names(given: str | Sequence[str]) -> list[str]:
    return given.split(",") if isinstance(given, str) else list(given)


def unpacked(report: str) -> Any:
    parsed = json.loads(report)
    for notice in parsed["notices"]:
        warn(notice)
    return parsed["found"]
