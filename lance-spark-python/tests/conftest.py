import os

import pytest
from pyspark.sql import SparkSession

import lance_spark


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """A classic session, or with LANCE_TEST_CONNECT a client of a server that it starts."""
    builder = SparkSession.builder
    builder = (builder.remote if os.environ.get("LANCE_TEST_CONNECT") else builder.master)(
        "local[2]"
    )
    for key, value in {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }.items():
        builder = builder.config(key, value)
    session = lance_spark.configure(builder, root=tmp_path_factory.mktemp("tables")).getOrCreate()
    yield session
    session.stop()
