-- Wide table for primary-key point lookups: `id` and 199 value columns c001..c199.
-- Writes wide.csv and wide.keys.txt (100,000 existing ids, uniformly drawn) into the current directory.
-- The query is: SELECT * FROM wide WHERE id = ?
SET VARIABLE rows = coalesce(getvariable('rows'), 500000)::BIGINT;
SET VARIABLE salt = hash(coalesce(getvariable('seed'), 1)::BIGINT);

CREATE MACRO rnd(k, s) AS hash(xor(k::UBIGINT * 256::UBIGINT + s::UBIGINT, getvariable('salt')));
CREATE MACRO uni(k, s) AS (rnd(k, s) >> 11)::DOUBLE / 9007199254740992e0;
CREATE MACRO zipf(k, s, n) AS floor(exp(ln(n + 1e0) * uni(k, s)))::BIGINT;
CREATE MACRO key_of(k) AS k * 16 + (rnd(k, 0) % 16)::BIGINT;
CREATE TEMP TABLE seq AS SELECT range AS k FROM range(getvariable('rows'));

-- The last digit of a column's number gives its type; '#' stands for that number.
SET VARIABLE stmt = (
  SELECT 'SELECT key_of(k) AS id, ' || string_agg(replace([
    $$(TIMESTAMP '2024-01-01' + to_seconds((rnd(k, #) % 63072000)::BIGINT))$$,       -- 0 DATETIME
    $$zipf(k, #, 1000)::INTEGER$$,                                                   -- 1 INT
    $$(rnd(k, #) % 1000000)::INTEGER$$,                                              -- 2 INT
    $$CASE WHEN uni(k, #) < 0.5e0 THEN (rnd(k, #) % 100)::INTEGER END$$,             -- 3 INT, nullable
    $$(rnd(k, #) >> 24)::BIGINT$$,                                                   -- 4 BIGINT
    $$round(uni(k, #), 6)$$,                                                         -- 5 DOUBLE
    $$round(exp(9 * uni(k, #)), 2)::DECIMAL(12,2)$$,                                 -- 6 DECIMAL
    $$['none','low','medium','high','trial','active','lapsed','blocked'][zipf(k, #, 8)]$$, -- 7 VARCHAR
    $$'seg-' || lower(hex(rnd(zipf(k, #, 50000), #) >> 36))$$,                       -- 8 VARCHAR
    $$CASE WHEN uni(k, #) < 0.7e0 THEN lower(hex(hash(rnd(k, #)) >> (rnd(k, #) % 32))) END$$ -- 9 VARCHAR, nullable
  ][c % 10 + 1], '#', c::VARCHAR) || printf(' AS c%03d', c), ', ' ORDER BY c) || ' FROM seq'
  FROM range(1, 200) AS g(c));

COPY (FROM query(getvariable('stmt'))) TO 'wide.csv' (FORMAT csv, HEADER false, NULLSTR '\N');
COPY (SELECT key_of((rnd(j, 255) % getvariable('rows')::UBIGINT)::BIGINT) FROM range(100000) AS g(j))
TO 'wide.keys.txt' (FORMAT csv, HEADER false);
