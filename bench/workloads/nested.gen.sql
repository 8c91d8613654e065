-- A fifth as many rows as the main tables, with an array, a map, a struct, an array of structs and JSON text.
CREATE MACRO rnd(k, s) AS (hash(k, s, getvariable('seed')) >> 1)::BIGINT;
COPY (
  SELECT k AS id,
    [rnd(k, i) % 1000 FOR i IN range(rnd(k, 20) % 8)]::INTEGER[] AS scores,
    ['tag' || rnd(k, i + 30) % 200 FOR i IN range(rnd(k, 21) % 5)] AS tags,
    MAP {'os': ['linux', 'mac', 'windows'][rnd(k, 22) % 3 + 1], 'build': (rnd(k, 23) % 5000)::VARCHAR} AS attributes,
    {'city': 'city' || rnd(k, 24) % 300, 'zip': (rnd(k, 25) % 99999)::INTEGER} AS address,
    [{'sku': rnd(k, i + 40) % 100000, 'price': (rnd(k, i + 50) % 10000) / 100} FOR i IN range(1 + rnd(k, 26) % 3)] AS items,
    '{"user":{"age":' || rnd(k, 27) % 90 || ',"name":"n' || rnd(k, 28) % 100000 || '"},"ok":true}' AS payload
  FROM range(getvariable('rows') // 5) AS g(k)
) TO 'nested.parquet';
COPY (FROM 'nested.parquet') TO 'nested.ndjson' (FORMAT json);
