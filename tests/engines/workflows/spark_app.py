"""One task that needs more than its executor has: in the JVM's heap, or in its Python worker."""

import sys
import time

from pyspark.sql import SparkSession


def hold(mib):
    # A task's four tries come at once. The pause gives a resize the second or two that it takes.
    time.sleep(3)
    return len(bytes([1]) * (mib << 20))


spark = SparkSession.builder.appName(sys.argv[1]).getOrCreate()
if sys.argv[1] == "heap":
    rows = spark.sql("SELECT crc32(CAST(repeat(CAST(id AS STRING), 400000000) AS BINARY)) FROM range(0, 1, 1, 1)")
    assert len(rows.collect()) == 1
else:
    assert spark.sparkContext.parallelize([900], 1).map(hold).collect() == [900 << 20]
spark.stop()
