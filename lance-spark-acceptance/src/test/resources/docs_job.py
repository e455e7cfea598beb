"""Runs the Python examples of some pages, in order, on tables in a folder of its own."""
import pathlib
import re
import sys

from pyspark.sql import SparkSession

folder, *pages = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
spark.sql("CREATE NAMESPACE lance.db")
df = spark.sql(
    "SELECT 'emea' AS region, 2024 + id % 2 AS year, timestamp_seconds(id) AS ts FROM range(6)"
)
queries = spark.sql("SELECT array(7.25F, 1F) AS v")
spark.sql(
    "CREATE TABLE lance.docs TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '2') AS"
    " SELECT id, concat('title-', id) AS title, array(float(id), 1F) AS v FROM range(3000)"
)
spark.sql("ALTER TABLE lance.docs CREATE INDEX `near` USING ivf_flat (v)")

for page in pages:
    for example in re.findall(r"```python\n(.*?)```", pathlib.Path(page).read_text(), re.S):
        exec(example.replace('"/data/', f'"{folder}/'))
