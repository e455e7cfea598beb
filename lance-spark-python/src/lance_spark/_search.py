"""Searches one table for one query."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import nullcontext
from typing import SupportsFloat

from pyspark.sql import DataFrame, SparkSession

from lance_spark._sql import Call, named


def vector_search(
    table: str | DataFrame,
    query_vector: Iterable[SupportsFloat],
    k: int | None = None,
    **arguments: object,
) -> DataFrame:
    """Returns the k rows that are nearest to a vector, nearest first, with their `_distance`.

    Args:
        table: a Lance table's name in the active session, or a DataFrame that selects from one.
        query_vector: a list or a NumPy array.
        arguments: the other named arguments of SQL's `VECTOR_SEARCH`.
    """
    call = Call("vector_search").with_vector("query_vector", query_vector)
    return _run(call.with_values({"k": k, **arguments}), table)


def search(
    table: str | DataFrame, query: str, k: int | None = None, **arguments: object
) -> DataFrame:
    """Returns the k rows whose text best matches some words, best first, with their `_score`.

    Args:
        table: as for `vector_search`. It needs a text index.
        arguments: the other named arguments of SQL's `SEARCH`.
    """
    return _run(Call("search").with_values({"query": query, "k": k, **arguments}), table)


def hybrid_search(
    table: str | DataFrame,
    query_vector: Iterable[SupportsFloat],
    query: str,
    k: int | None = None,
    **arguments: object,
) -> DataFrame:
    """Returns the k best rows of `vector_search` and `search` together, by `_relevance_score`.

    Args:
        arguments: the other named arguments of SQL's `HYBRID_SEARCH`.
    """
    call = Call("hybrid_search").with_vector("query_vector", query_vector)
    return _run(call.with_values({"query": query, "k": k, **arguments}), table)


def _run(call: Call, table: str | DataFrame) -> DataFrame:
    spark = SparkSession.active() if isinstance(table, str) else table.sparkSession
    with nullcontext(table) if isinstance(table, str) else named(table) as name:
        return call.with_values({"table": name}).run(spark)
