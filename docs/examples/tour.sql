-- A tour of Lance for Spark. Run it with: bin/lance-sql docs/examples/tour.sql

-- 1. Joins with no shuffle. Both tables are partitioned by the same two columns.
CREATE TABLE sales TBLPROPERTIES ('lance.partition.columns' = 'region,year') AS
SELECT elt(CAST(id % 3 AS INT) + 1, 'amer', 'apac', 'emea') AS region,
       CAST(2024 + id % 2 AS INT) AS year, id % 100 AS amount
FROM range(60000);

CREATE TABLE targets TBLPROPERTIES ('lance.partition.columns' = 'region,year') AS
SELECT region, year, 500000 AS target FROM sales GROUP BY region, year;

-- Spark would broadcast tables this small, which is an exchange too.
SET spark.sql.autoBroadcastJoinThreshold = -1;

CREATE TEMPORARY VIEW attainment AS
SELECT region, year, round(100 * sum(amount) / max(target), 1) AS percent
FROM sales JOIN targets USING (region, year) GROUP BY region, year;

-- The plan has no Exchange: each scan reports its 6 keys, for the join and for the GROUP BY.
EXPLAIN SELECT * FROM attainment;

SELECT * FROM attainment;

-- 2. Scans that read only matching zones. The table is one fragment of 900,000 rows.
CREATE TABLE events AS SELECT id AS time, hash(id) AS payload FROM range(0, 900000, 1, 1);

ALTER TABLE events CREATE INDEX time_zones USING zonemap (time);

-- See "planned": 8192 of the 900000 rows.
EXPLAIN SELECT * FROM events WHERE time >= 452000 AND time < 452900;

SELECT count(*), min(time), max(time) FROM events WHERE time >= 452000 AND time < 452900;

-- 3. The nearest-neighbour join. The vectors lie along a curve, so near ids have near vectors.
CREATE TABLE docs TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '16') AS
SELECT id, transform(sequence(1, 16), d -> CAST(sin(id * d / 9000) AS FLOAT)) AS v
FROM range(50000);

ALTER TABLE docs CREATE INDEX near USING ivf_flat (v);

CREATE TABLE queries AS SELECT id, v FROM docs WHERE id % 50 = 0;

SET spark.lance.knn.indexedNearestByJoin.enabled = true;

CREATE TEMPORARY VIEW neighbours AS
SELECT q.id AS query, d.id AS doc, round(vector_l2_distance(q.v, d.v), 4) AS distance
FROM queries q JOIN docs d APPROX NEAREST 10 BY DISTANCE vector_l2_distance(q.v, d.v);

-- One operator searches the index, with no Exchange.
EXPLAIN SELECT * FROM neighbours;

SELECT query, sort_array(collect_list(doc)) AS docs, max(distance) AS farthest
FROM neighbours GROUP BY query ORDER BY query DESC LIMIT 3;
