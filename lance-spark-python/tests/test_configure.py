import pyspark
import pytest
from pyspark.sql import SparkSession

import lance_spark

EXTENSION = "org.lance.spark.extensions.LanceSparkSessionExtensions"


@pytest.fixture(autouse=True)
def empty_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("LANCE_SPARK_JAR", "SPARK_REMOTE", "PYSPARK_GATEWAY_PORT"):
        monkeypatch.delenv(name, raising=False)


def configured(settings, **arguments):
    return lance_spark.configure(SparkSession.builder.config(map=settings), **arguments)._options


def test_keeps_what_the_user_has_set(monkeypatch, tmp_path):
    jar = tmp_path / "a b.jar"
    jar.touch()
    monkeypatch.setenv("LANCE_SPARK_JAR", str(jar))
    given = {
        "spark.jars": "theirs.jar",
        "spark.sql.extensions": "their.Extension",
        "spark.sql.catalog.lance.root": "s3://theirs",
    }
    once = configured(given, root="ours")
    assert once == {
        "spark.jars": f"theirs.jar,{jar.as_uri()}",
        "spark.sql.extensions": f"their.Extension,{EXTENSION}",
        "spark.sql.catalog.lance": "org.lance.spark.LanceNamespaceSparkCatalog",
        "spark.sql.catalog.lance.root": "s3://theirs",
    }
    assert configured(once) == once


@pytest.mark.parametrize(
    ("version", "module", "extensions"),
    [
        ("3.5.5", "lance-spark-3.5_2.12", 1),
        ("4.1.2", "lance-spark-4.0_2.13", 1),
        ("4.2.0.dev1", "lance-spark-knn-4.2_2.13", 2),
    ],
)
def test_finds_mavens_jar_or_says_how_to_build_it(
    monkeypatch, tmp_path, version, module, extensions
):
    monkeypatch.setattr(pyspark, "__version__", version)
    with pytest.raises(FileNotFoundError, match=f"mvn -q -DskipTests install -pl {module} -am"):
        configured({})

    folder = tmp_path / ".m2/repository/dev/lancespark" / module / "0.1.0-SNAPSHOT"
    folder.mkdir(parents=True)
    jar = folder / f"{module}-0.1.0-SNAPSHOT-bundle.jar"
    jar.touch()
    settings = configured({})
    assert settings["spark.jars"] == jar.as_uri()
    assert len(settings["spark.sql.extensions"].split(",")) == extensions


def test_needs_no_jar_where_spark_has_one():
    assert "spark.jars" not in configured({"spark.jars.packages": "dev.lancespark:any:1"})
    remote = {"spark.remote": "sc://127.0.0.1"}
    assert configured(remote) == remote
    assert configured(remote, root="/data")["spark.sql.catalog.lance.root"] == "/data"
