-- One query for each family of functions and operators.
-- arithmetic
SELECT SUM(bytes_sent * 2 + latency_ms), SUM(latency_ms % 7), MAX(cpu_ms * risk_score) FROM events;
-- decimals
SELECT SUM(revenue * 1.2), SUM(ROUND(revenue, 1)), MIN(revenue - 5) FROM events;
-- mathematics
SELECT SUM(SQRT(cpu_ms)), SUM(LN(latency_ms + 1)), SUM(FLOOR(cpu_ms)) FROM events;
-- letter-case
SELECT COUNT(*) FROM events WHERE UPPER(message) LIKE 'CACHE%';
-- substrings
SELECT SUBSTR(message, 1, 6) AS s, COUNT(*) AS n FROM events GROUP BY s ORDER BY n DESC, s LIMIT 10;
-- concatenation
SELECT MAX(CONCAT(country, '/', device, '/', event_type)), SUM(CHAR_LENGTH(REPLACE(url, 'https://', ''))) FROM events;
-- regexp
SELECT COUNT(*) FROM events WHERE message REGEXP 'shard=[0-9]+ key=a';
duckdb: SELECT COUNT(*) FROM events WHERE regexp_matches(message, 'shard=[0-9]+ key=a');
-- dates
SELECT DATE_TRUNC(event_time, 'hour') AS h, MAX(MINUTE(event_time + INTERVAL 90 SECOND)), COUNT(*) FROM events GROUP BY h ORDER BY h LIMIT 10;
duckdb: SELECT DATE_TRUNC('hour', event_time) AS h, MAX(MINUTE(event_time + INTERVAL 90 SECOND)), COUNT(*) FROM events GROUP BY h ORDER BY h LIMIT 10;
-- date-text
SELECT DATE_FORMAT(event_time, '%Y-%m-%d') AS d, COUNT(*) FROM events GROUP BY d ORDER BY d;
duckdb: SELECT strftime(event_time, '%Y-%m-%d') AS d, COUNT(*) FROM events GROUP BY d ORDER BY d;
-- casts
SELECT SUM(CAST(CAST(latency_ms AS STRING) AS BIGINT)), SUM(CAST(revenue AS DOUBLE)) FROM events;
-- conditions
SELECT CASE WHEN latency_ms < 20 THEN 'fast' WHEN latency_ms < 200 THEN 'fair' ELSE COALESCE(search_term, 'slow') END AS c, COUNT(*) AS n FROM events GROUP BY c ORDER BY n DESC, c LIMIT 5;
-- lists
SELECT COUNT(*) FROM events WHERE country IN ('DE', 'FR', 'JP') OR status IN (302, 404, 503);
-- statistics
SELECT device, STDDEV_SAMP(latency_ms), VAR_POP(cpu_ms), MEDIAN(latency_ms) FROM events GROUP BY device ORDER BY device;
-- approximate* distinct counts differ between engines
SELECT country, APPROX_COUNT_DISTINCT(user_id) FROM events GROUP BY country;
-- large-join
SELECT COUNT(*), SUM(b.latency_ms) FROM events a JOIN events b ON a.user_id = b.user_id WHERE a.event_type = 'signup';
-- subquery
SELECT COUNT(*) FROM events WHERE session_id IN (SELECT session_id FROM events WHERE status = 504);
-- windows
SELECT SUM(r), MAX(running) FROM (SELECT ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY event_time, event_id) AS r, SUM(bytes_sent) OVER (PARTITION BY user_id ORDER BY event_time, event_id) AS running FROM events WHERE event_type = 'click') t;
-- union
SELECT COUNT(*) FROM (SELECT user_id FROM events WHERE status = 404 UNION SELECT user_id FROM events WHERE event_type = 'cart') t;
-- deep-sort
SELECT event_id, cpu_ms FROM events ORDER BY cpu_ms, event_id LIMIT 10 OFFSET 500000;
-- large-result* as text through the MySQL protocol
SELECT event_time, user_id, url, latency_ms FROM events WHERE event_type = 'search';
