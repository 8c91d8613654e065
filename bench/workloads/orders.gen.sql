-- Upsert (change data capture) workload. Writes into the current directory:
--   orders.csv                              the base table, in key order
--   orders_batches/batch=N/data_0.csv       N = 1..batches, to be applied in that order
-- A batch holds 20,000 whole rows in random order with no key twice: 14,000 updates (about a third
-- in the newest 1% of keys, over half in the newest 10%) and 6,000 new keys. `rev` is the batch number.
SET VARIABLE rows = coalesce(getvariable('rows'), 10000000)::BIGINT;
SET VARIABLE batches = coalesce(getvariable('batches'), 100)::BIGINT;
SET VARIABLE salt = hash(coalesce(getvariable('seed'), 1)::BIGINT);

CREATE MACRO rnd(k, s) AS hash(xor(k::UBIGINT * 256::UBIGINT + s::UBIGINT, getvariable('salt')));
CREATE MACRO uni(k, s) AS (rnd(k, s) >> 11)::DOUBLE / 9007199254740992e0;
CREATE MACRO zipf(k, s, n) AS floor(exp(ln(n + 1e0) * uni(k, s)))::BIGINT;
CREATE MACRO skew(l, k, s) AS l[zipf(k, s, len(l))];

-- Order number k at revision rev. Columns drawn from k alone never change; those drawn from v do.
CREATE MACRO order_rows(src) AS TABLE
WITH a AS (
  SELECT *, k * 4096 + rev AS v,
         1735689600 + k * 3 + (rnd(k, 1) % 3)::BIGINT AS created
  FROM query_table(src)
)
SELECT
  1000000000 + k * 4 + (rnd(k, 0) % 4)::BIGINT AS order_id,
  (rnd(CASE WHEN uni(k, 2) < 0.3e0 THEN zipf(k, 3, 200000) ELSE (rnd(k, 4) % 3000000)::BIGINT END, 5) >> 24)::BIGINT AS customer_id,
  (rnd(zipf(k, 6, 80000), 7) % 10000000)::INTEGER AS product_id,
  CASE WHEN rev = 0 THEN skew(['delivered','shipped','paid','cancelled','placed','returned'], v, 8)
       ELSE skew(['paid','placed','shipped','delivered','cancelled','returned'], v, 8) END AS status,
  skew(['north','west','south','east','central','islands','overseas','alpine'], k, 9) AS region,
  zipf(v, 10, 20)::INTEGER AS quantity,
  round(exp(1 + 3 * (uni(v, 11) + uni(v, 12))), 2)::DECIMAL(12,2) AS amount,
  make_timestamp(created * 1000000) AS created_at,
  make_timestamp((created + rev * 86400 + (rnd(v, 13) % 86400)::BIGINT) * 1000000) AS updated_at,
  CASE WHEN uni(v, 14) < 0.6e0 THEN skew(['parcel ','locker ','courier ','pickup ','freight '], v, 15)
       || hex(rnd(v, 16) >> 16) END AS tracking,
  rev::INTEGER AS rev,
  pos
FROM a;

CREATE TEMP TABLE base AS SELECT range AS k, 0 AS rev, 0 AS pos FROM range(getvariable('rows'));
COPY (SELECT * EXCLUDE (pos) FROM order_rows('base')) TO 'orders.csv' (FORMAT csv, HEADER false, NULLSTR '\N');

CREATE TEMP TABLE changes AS
WITH b AS (
  SELECT range AS rev, getvariable('rows') + (range - 1) * 6000 AS live FROM range(1, getvariable('batches') + 1)
), drawn AS (
  SELECT rev, live - 1 - floor(live * pow(uni(rev * 65536 + j, 20), 4))::BIGINT AS k, min(j) AS j
  FROM b, range(24000) AS g(j) GROUP BY ALL
), chosen AS (
  SELECT rev, k FROM drawn QUALIFY row_number() OVER (PARTITION BY rev ORDER BY j) <= 14000
  UNION ALL
  SELECT rev, live + j FROM b, range(6000) AS g(j)
)
SELECT k, rev, rnd(k * 4096 + rev, 21) AS pos FROM chosen;

SET threads = 1;  -- keeps the order of rows inside each partition file fixed
COPY (SELECT * EXCLUDE (pos), rev AS batch FROM order_rows('changes') ORDER BY rev, pos)
TO 'orders_batches' (FORMAT csv, HEADER false, NULLSTR '\N', PARTITION_BY (batch), OVERWRITE_OR_IGNORE);
