"""Vector columns, and the joins of them."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame, functions
from pyspark.sql.types import ArrayType, NumericType

from lance_spark._sql import Call, named, quoted

_VECTOR_LENGTH = "arrow.fixed-size-list.size"


def with_vector(frame: DataFrame, column: str, n: int) -> DataFrame:
    """Makes an array of any numbers a float32 vector column of length n, which can be indexed.

    A row of another length fails the write.
    """
    field = frame.select(quoted(column)).schema[0]
    array = field.dataType
    if not (isinstance(array, ArrayType) and isinstance(array.elementType, NumericType)):
        raise TypeError(f"{column} must be an array of numbers, but is {array.simpleString()}.")
    length = operator.index(n)
    if length < 1:
        raise ValueError(f"n must be the vectors' length, but is {n}.")
    floats = functions.col(quoted(column)).cast("array<float>")
    return frame.withColumn(field.name, floats).withMetadata(
        field.name, {**field.metadata, _VECTOR_LENGTH: length}
    )


def nearest_join(
    left: DataFrame,
    right: DataFrame,
    k: int | None = None,
    *,
    left_column: str | None = None,
    right_column: str | None = None,
    metric: str | None = None,
    within: float | None = None,
    matching: Sequence[str] | None = None,
    differing: Sequence[str] | None = None,
    left_outer: bool | None = None,
    exact: bool | None = None,
    strategy: str | None = None,
    nprobes: int | None = None,
    target_recall: float | None = None,
    refine_factor: int | None = None,
    ef: int | None = None,
) -> DataFrame:
    """Pairs each left row with its nearest right rows, as SQL's `nearest_join` does.

    The right side selects and filters one Lance table. The result has the structs `query` and
    `match`, and their `score`: a distance for `l2`, otherwise a similarity.
    """
    arguments = {
        "k": k,
        "left_column": left_column,
        "right_column": right_column,
        "metric": metric,
        "within": within,
        "matching": matching,
        "differing": differing,
        "left_outer": left_outer,
        "exact": exact,
        "strategy": strategy,
        "nprobes": nprobes,
        "target_recall": target_recall,
        "refine_factor": refine_factor,
        "ef": ef,
    }
    with named(left) as queries, named(right) as rows:
        return Call("nearest_join", queries, rows).with_values(arguments).run(left.sparkSession)


def duplicates(
    frame: DataFrame, id: str, within: float, *, column: str | None = None, **arguments: Any
) -> DataFrame:
    """Returns each row that has a near-duplicate with a lower id, with the lowest such id.

    The result's columns are the id and `duplicate_of`. A left anti join with it keeps the rest.

    Args:
        frame: selects and filters one Lance table.
        id: the column that identifies a row.
        within: the greatest distance of a near-duplicate or, for a similarity, the least.
        column: the vectors, if there are several.
        arguments: others of `nearest_join`, such as `metric`, `matching` and `target_recall`.
    """
    pairs = nearest_join(
        frame, frame, within=within, left_column=column, right_column=column, **arguments
    )
    row, other = (functions.col(f"{side}.{quoted(id)}") for side in ("query", "match"))
    return (
        pairs.where(other < row)
        .groupBy(row.alias(id))
        .agg(functions.min(other).alias("duplicate_of"))
    )
