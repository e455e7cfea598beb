"""Adds the connector to a session's builder."""

from __future__ import annotations

import os
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

_GROUP = "dev.lancespark"
_JAR_VERSION = "0.1.0-SNAPSHOT"
_CATALOG = "spark.sql.catalog.lance"
_NEAREST_MODULE = "lance-spark-knn-4.2_2.13"
_EXTENSION = "org.lance.spark.extensions.LanceSparkSessionExtensions"
_NEAREST_EXTENSION = "org.lance.spark.knn.extensions.LanceKnnSparkSessionExtensions"


def configure(
    builder: SparkSession.Builder, root: str | os.PathLike[str] | None = None
) -> SparkSession.Builder:
    """Returns the builder with the jar, the extensions and a catalog named `lance`.

    Whatever the builder has already is kept. The jar is `LANCE_SPARK_JAR`, or else the one that
    `mvn install` has made for this PySpark.

    Args:
        root: the folder or URI of the catalog's tables. By default it is `lance-warehouse`, or
            whatever a Connect server has.
    """
    # PySpark has no public way to read a builder.
    given = {key: str(value) for key, value in builder._options.items()}
    if given.get("spark.remote", os.environ.get("SPARK_REMOTE", "")).startswith("sc://"):
        # A running server has its jars and extensions, and a client cannot add any.
        return builder if root is None else _with_catalog(builder, given, root)

    module = _module_for(pyspark.__version__)
    if not _has_jar(given):
        builder = _adding(builder, given, "spark.jars", [_find_jar(module)])
    extensions = [_EXTENSION, _NEAREST_EXTENSION] if module == _NEAREST_MODULE else [_EXTENSION]
    builder = _adding(builder, given, "spark.sql.extensions", extensions)
    return _with_catalog(builder, given, "lance-warehouse" if root is None else root)


def _with_catalog(
    builder: SparkSession.Builder, given: dict[str, str], root: str | os.PathLike[str]
) -> SparkSession.Builder:
    settings = {_CATALOG: "org.lance.spark.LanceNamespaceSparkCatalog"}
    if given.get(f"{_CATALOG}.impl", "dir") == "dir":
        settings[f"{_CATALOG}.root"] = os.fspath(root)
    for key, value in settings.items():
        builder = builder.config(key, given.get(key, value))
    return builder


def _adding(
    builder: SparkSession.Builder, given: dict[str, str], key: str, entries: list[str]
) -> SparkSession.Builder:
    present = [entry.strip() for entry in given.get(key, "").split(",") if entry.strip()]
    return builder.config(key, ",".join(dict.fromkeys(present + entries)))


def _has_jar(given: dict[str, str]) -> bool:
    # Under spark-submit the JVM is running, with the jars of its command line.
    return (
        "PYSPARK_GATEWAY_PORT" in os.environ
        or f"{_GROUP}:" in given.get("spark.jars.packages", "")
        or any(
            Path(jar).match("lance-spark-*.jar") for jar in given.get("spark.jars", "").split(",")
        )
    )


def _module_for(spark_version: str) -> str:
    release = tuple(int(part) for part in spark_version.split(".")[:2])
    if release < (3, 5):
        raise RuntimeError(f"lance_spark needs PySpark 3.5 or later, but this is {spark_version}.")
    if release < (4, 0):
        return "lance-spark-3.5_2.12"
    return "lance-spark-4.0_2.13" if release < (4, 2) else _NEAREST_MODULE


def _find_jar(module: str) -> str:
    named = os.environ.get("LANCE_SPARK_JAR")
    installed = Path.home().joinpath(".m2/repository", *_GROUP.split("."), module, _JAR_VERSION)
    jar = Path(named) if named else installed / f"{module}-{_JAR_VERSION}-bundle.jar"
    if not jar.is_file():
        raise FileNotFoundError(
            f"There is no connector jar at {jar}{', which LANCE_SPARK_JAR names' if named else ''}."
            f" In the connector's repository, run: mvn -q -DskipTests install -pl {module} -am\n"
            f"Or set LANCE_SPARK_JAR to the bundle of {module}."
        )
    return jar.absolute().as_uri()
