-- A dashboard's queries on `events` and `tenants`, written after the first set had been tuned for.
-- One query per line; the comment above it names it. Every result has one right order.
-- s01 error rate by hour of day
SELECT HOUR(event_time) AS h, COUNT(*) AS n, AVG(CASE WHEN status >= 400 THEN 1.0e0 ELSE 0.0e0 END) AS error_rate FROM events WHERE NOT is_bot GROUP BY h ORDER BY h;
-- s02 daily active users
SELECT CAST(event_time AS DATE) AS d, COUNT(DISTINCT user_id) AS users, COUNT(DISTINCT tenant_id) AS sites FROM events WHERE device = 'mobile' GROUP BY d ORDER BY d;
-- s03 funnel by country
SELECT country, SUM(CASE WHEN event_type = 'view' THEN 1 ELSE 0 END) AS views, SUM(CASE WHEN event_type = 'cart' THEN 1 ELSE 0 END) AS carts, SUM(CASE WHEN event_type = 'purchase' THEN 1 ELSE 0 END) AS purchases FROM events GROUP BY country ORDER BY views DESC, country LIMIT 12;
-- s04 best campaigns, with HAVING
SELECT campaign_id, COUNT(*) AS n, SUM(revenue) AS total, COUNT(DISTINCT country) AS countries FROM events WHERE campaign_id IS NOT NULL AND revenue IS NOT NULL GROUP BY campaign_id HAVING SUM(revenue) > 500 ORDER BY total DESC, campaign_id LIMIT 25;
-- s05 latency histogram
SELECT FLOOR(latency_ms / 50) AS bucket, COUNT(*) AS n, MAX(bytes_sent) AS largest FROM events WHERE latency_ms < 2000 AND http_method <> 'DELETE' GROUP BY bucket ORDER BY bucket;
-- s06 cities of some countries in one week
SELECT country, city, COUNT(*) AS n, AVG(risk_score) AS avg_risk FROM events WHERE country IN ('DE', 'FR', 'GB', 'IT') AND city IS NOT NULL AND event_time BETWEEN '2026-03-16 00:00:00' AND '2026-03-23 00:00:00' GROUP BY country, city ORDER BY n DESC, country, city LIMIT 30;
-- s07 tenants by revenue, with their names
SELECT t.tenant_name, t.tier, SUM(e.revenue) AS total, COUNT(DISTINCT e.user_id) AS buyers FROM events e JOIN tenants t ON e.tenant_id = t.tenant_id WHERE e.event_type = 'purchase' GROUP BY t.tenant_name, t.tier ORDER BY total DESC, t.tenant_name, t.tier LIMIT 20;
-- s08 keys from both sides of a join
SELECT t.industry, e.device, COUNT(*) AS n, AVG(e.cpu_ms) AS avg_cpu, MAX(e.latency_ms) AS worst FROM events e JOIN tenants t ON e.tenant_id = t.tenant_id WHERE t.region IN ('emea', 'apac') AND e.status = 200 GROUP BY t.industry, e.device ORDER BY t.industry, e.device;
-- s09 lengths of sessions
SELECT hits, COUNT(*) AS sessions FROM (SELECT session_id, COUNT(*) AS hits FROM events WHERE event_time >= '2026-03-24 00:00:00' GROUP BY session_id) s GROUP BY hits ORDER BY hits;
-- s10 sections of sites, cut out of the URL
SELECT SPLIT_PART(url, '/', 4) AS section, COUNT(*) AS n, SUM(bytes_sent) AS total_bytes FROM events WHERE status < 300 GROUP BY section ORDER BY n DESC, section;
clickhouse: SELECT splitByChar('/', url)[4] AS section, COUNT(*) AS n, SUM(bytes_sent) AS total_bytes FROM events WHERE status < 300 GROUP BY section ORDER BY n DESC, section;
-- s11 suspicious addresses, by a filter with OR
SELECT client_ip, COUNT(*) AS n, MIN(event_time) AS first_seen, MAX(event_time) AS last_seen FROM events WHERE status IN (403, 429) OR (is_bot AND risk_score > 0.5) GROUP BY client_ip HAVING COUNT(*) > 2 ORDER BY n DESC, client_ip LIMIT 20;
-- s12 browsers, by a chain of LIKEs
SELECT CASE WHEN user_agent LIKE '%Chrome%' THEN 'chrome' WHEN user_agent LIKE '%Safari%' THEN 'safari' WHEN user_agent LIKE '%Firefox%' THEN 'firefox' ELSE 'other' END AS browser, COUNT(*) AS n, AVG(LENGTH(url)) AS avg_length FROM events GROUP BY browser ORDER BY browser;
-- s13 tenants with no recent purchase
SELECT t.tier, COUNT(*) AS idle FROM tenants t LEFT JOIN (SELECT DISTINCT tenant_id FROM events WHERE event_type = 'purchase' AND event_time >= '2026-03-28 00:00:00') p ON t.tenant_id = p.tenant_id WHERE p.tenant_id IS NULL GROUP BY t.tier ORDER BY t.tier;
clickhouse: SELECT tier, COUNT(*) AS idle FROM tenants WHERE tenant_id NOT IN (SELECT tenant_id FROM events WHERE event_type = 'purchase' AND event_time >= '2026-03-28 00:00:00') GROUP BY tier ORDER BY tier;
-- s14 the three commonest searches of each country
SELECT country, term, n FROM (SELECT country, term, n, ROW_NUMBER() OVER (PARTITION BY country ORDER BY n DESC, term) AS place FROM (SELECT country, LOWER(search_term) AS term, COUNT(*) AS n FROM events WHERE search_term IS NOT NULL GROUP BY country, term) c) r WHERE place <= 3 ORDER BY country, n DESC, term;
-- s15 top-N by an expression
SELECT event_id, tenant_id, url, latency_ms, bytes_sent FROM events WHERE status = 200 AND bytes_sent > 0 AND city IS NULL ORDER BY latency_ms / bytes_sent DESC, event_id LIMIT 25;
-- s16 what those who signed up did
SELECT event_type, COUNT(*) AS n, COUNT(DISTINCT session_id) AS sessions FROM events WHERE user_id IN (SELECT user_id FROM events WHERE event_type = 'signup' AND country = 'BR') GROUP BY event_type ORDER BY event_type;
-- s17 traffic by minute over the last day, against the mean
SELECT m, n FROM (SELECT m, n, AVG(n) OVER () AS mean FROM (SELECT DATE_TRUNC('minute', event_time) AS m, COUNT(*) AS n FROM events WHERE event_time >= '2026-03-30 00:00:00' GROUP BY m) c) w WHERE n > mean ORDER BY n DESC, m LIMIT 20;
