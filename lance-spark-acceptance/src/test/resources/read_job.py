"""Touches the connector in each way, and prints how that ends."""

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
print("parquet works:", spark.range(1).write.parquet("plain") is None)
for attempt in (
    lambda: spark.read.format("lance").load("t.lance"),
    lambda: spark.range(1).write.format("lance").save("t.lance"),
    lambda: spark.sql("SHOW TABLES IN lance"),
    lambda: (
        spark.newSession()
        ._jvm.org.lance.spark.extensions.LanceSparkSessionExtensions()
        .apply(spark._jvm.org.apache.spark.sql.SparkSessionExtensions())
    ),
):
    try:
        attempt()
    except Exception as failure:
        print("refused:", " ".join(str(failure).splitlines()[:2]))
