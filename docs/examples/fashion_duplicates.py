"""Finds the near-duplicates among the 60,000 training images of Fashion-MNIST, and draws a few.

The data set is Zalando Research's, under the MIT licence. Install it with
`apt-get install dataset-fashion-mnist`, or set FASHION_MNIST to the folder of its files. The
example also needs NumPy, Pillow and the package lance_spark; see ../quick-start.md.

It leaves its table and the picture in the folder `target`.
"""

from __future__ import annotations

import gzip
import os
from pathlib import Path

import numpy as np
from PIL import Image
from pyspark.sql import DataFrame, Row, SparkSession

import lance_spark

DATA = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
OUTPUT = Path("target")
HEADER_BYTES = 16
SIDE = 28
PIXELS = SIDE * SIDE
# Two images this alike, by cosine, are hard to tell apart.
SIMILARITY = 0.997
PAIRS_DRAWN = 12


def load(spark: SparkSession) -> DataFrame:
    """Returns each image's number, its pixels, and those as a vector."""
    data = gzip.decompress((DATA / "train-images-idx3-ubyte.gz").read_bytes())[HEADER_BYTES:]
    rows = [(i, data[i * PIXELS : (i + 1) * PIXELS]) for i in range(len(data) // PIXELS)]
    images = spark.createDataFrame(rows, "id int, pixels binary").selectExpr(
        "*",
        f"transform(sequence(1, {PIXELS}), i -> int(conv(hex(substr(pixels, i, 1)), 16, 10))) AS v",
    )
    return lance_spark.with_vector(images, "v", PIXELS)


def draw(pairs: list[Row], picture: Path) -> None:
    """Draws each pair as a column: the duplicate above its original."""
    pixels = np.array([[np.frombuffer(image, np.uint8) for image in pair] for pair in pairs])
    grid = pixels.reshape(len(pairs), 2 * SIDE, SIDE).transpose(1, 0, 2).reshape(2 * SIDE, -1)
    Image.fromarray(255 - grid.repeat(3, axis=0).repeat(3, axis=1)).save(picture)


def main() -> None:
    builder = SparkSession.builder.config("spark.driver.memory", "2g")
    spark = lance_spark.configure(builder, root=OUTPUT / "tables").getOrCreate()

    load(spark).writeTo("lance.fashion").createOrReplace()
    spark.sql("ALTER TABLE lance.fashion CREATE INDEX i USING ivf_flat (v) WITH (metric = cosine)")
    images = spark.table("lance.fashion")
    duplicates = lance_spark.duplicates(images, "id", within=SIMILARITY).cache()
    print(f"{duplicates.count()} of {images.count()} images repeat an earlier one.")

    originals = images.selectExpr("id AS duplicate_of", "pixels AS original")
    shown = duplicates.orderBy("id").limit(PAIRS_DRAWN).join(images, "id")
    picture = OUTPUT / "fashion-duplicates.png"
    draw(shown.join(originals, "duplicate_of").select("pixels", "original").collect(), picture)
    print(f"Some are drawn in {picture}.")


if __name__ == "__main__":
    main()
