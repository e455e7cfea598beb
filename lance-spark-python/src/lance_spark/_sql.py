"""Calls a table function, with every value as a parameter and every name quoted."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import SupportsFloat

from pyspark.sql import DataFrame, SparkSession


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


@contextmanager
def named(frame: DataFrame) -> Iterator[str]:
    """Gives a DataFrame a name, for the SQL that is run inside the block."""
    view = f"lance_spark_{uuid.uuid4().hex}"
    if type(frame).__module__.startswith("pyspark.sql.connect"):
        # Connect analyzes a query again at each use, so the view must last as long as the session.
        frame.createTempView(view)
        yield view
        return
    # The view is global, as foreachBatch has a session of its own. It has a filter, as dropping it
    # would otherwise uncache the DataFrame.
    spark = frame.sparkSession
    frame.where("true").createGlobalTempView(view)
    try:
        yield f"{quoted(str(spark.conf.get('spark.sql.globalTempDatabase')))}.{view}"
    finally:
        spark.catalog.dropGlobalTempView(view)


class Call:
    """A call of a table function. An argument that is None is left out."""

    def __init__(self, function: str, *views: str) -> None:
        self._function = function
        self._arguments = [f"TABLE({view})" for view in views]
        self._parameters: dict[str, object] = {}

    def with_values(self, values: Mapping[str, object]) -> Call:
        for name, value in values.items():
            if value is not None:
                self._arguments.append(f"{quoted(name)} => {self._expression(value)}")
        return self

    def with_vector(self, name: str, vector: Iterable[SupportsFloat]) -> Call:
        # One parameter for thousands of elements keeps the statement short.
        text = self._expression(",".join(repr(float(element)) for element in vector))
        self._arguments.append(f"{quoted(name)} => CAST(split({text}, ',') AS ARRAY<FLOAT>)")
        return self

    def run(self, spark: SparkSession) -> DataFrame:
        query = f"SELECT * FROM {self._function}({', '.join(self._arguments)})"
        return spark.sql(query, args=self._parameters)

    def _expression(self, value: object) -> str:
        # NumPy's arrays and scalars become Python's own.
        plain = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(plain, Iterable) and not isinstance(plain, str):
            return f"array({', '.join(self._expression(element) for element in plain)})"
        name = f"p{len(self._parameters)}"
        self._parameters[name] = plain
        return f":{name}"
