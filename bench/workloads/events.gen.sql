-- Web/log analytics table: 24 columns over 30 days, plus a 5,000-row `tenants` dimension.
-- Writes events.{csv,ndjson,parquet} and tenants.csv into the current directory.
-- Every value is a pure function of (row number, rows, seed). Identifiers (tenant_id, event_id,
-- user_id, session_id) and the vocabulary are drawn from the same pools under every seed, so the
-- constants in the queries keep their meaning when the seed changes.
SET VARIABLE rows = coalesce(getvariable('rows'), 10000000)::BIGINT;
SET VARIABLE salt = hash(coalesce(getvariable('seed'), 1)::BIGINT);

-- fix: seed-independent hash of key k in stream s. rnd: the seeded one. uni: uniform in [0, 1).
CREATE MACRO fix(k, s) AS hash(k::UBIGINT * 256::UBIGINT + s::UBIGINT);
CREATE MACRO rnd(k, s) AS hash(xor(k::UBIGINT * 256::UBIGINT + s::UBIGINT, getvariable('salt')));
CREATE MACRO uni(k, s) AS (rnd(k, s) >> 11)::DOUBLE / 9007199254740992e0;
-- zipf: a rank in 1..n with probability near 1/rank. bell: roughly standard normal.
CREATE MACRO zipf(k, s, n) AS floor(exp(ln(n + 1e0) * uni(k, s)))::BIGINT;
CREATE MACRO bell(k, s) AS (uni(k, s) + uni(k, s + 1) + uni(k, s + 2) - 1.5e0) * 2;
CREATE MACRO pick(l, h) AS l[(h % len(l)::UBIGINT)::BIGINT + 1];
CREATE MACRO skew(l, k, s) AS l[zipf(k, s, len(l))];
-- Made-up words of 3 to 11 letters.
CREATE MACRO spell(h) AS
  pick(['ba','bre','ca','cho','da','dri','e','fa','flo','ga','gri','ha','i','jo','ka','kle','la','lu',
        'ma','mi','na','no','o','pa','pri','qua','ra','ro','sa','sho','sta','ta','tre','u','va','wi','zo'], h)
  || pick(['b','bl','c','ck','d','f','g','l','ll','m','mp','n','nd','nt','p','r','rk','rn','s','st','t','v','x'], h >> 16)
  || pick(['a','able','age','al','an','ance','ard','e','ed','el','en','er','ery','ess','et','ia','ic','ier','ify',
           'in','ing','ion','ish','ist','ity','ive','o','on','or','ous','um','ure','us','y','ward','ement','ology'], h >> 32);
CREATE MACRO word(k) AS spell(fix(k, 200));
CREATE MACRO tenant_of(r) AS (r * 7919 % 100003)::INTEGER;

-- Row numbers are stored first: a table scans in parallel and keeps its order.
CREATE TEMP TABLE seq AS SELECT range AS n FROM range(getvariable('rows'));

CREATE TEMP VIEW generated AS
WITH a AS (  -- a visit is about four nearby events that share tenant, user, address and browser
  SELECT n, (n + (rnd(n, 0) % 600)::BIGINT) // 4 AS visit FROM seq
), b AS (
  SELECT *,
    zipf(visit, 1, 5000) AS t,
    CASE WHEN uni(visit, 2) < 0.2e0 THEN zipf(visit, 3, 500000)
         ELSE (rnd(visit, 4) % (getvariable('rows') // 2 + 1)::UBIGINT)::BIGINT END AS usr,
    CASE WHEN uni(visit, 5) < 0.7e0 THEN zipf(visit, 6, 300000) END AS ref,
    uni(n, 7) AS u_type, uni(n, 8) AS u_status, uni(n, 9) AS u_msg, uni(n, 10) AS u_url,
    n::DOUBLE / getvariable('rows') AS x
  FROM a
), c AS (
  SELECT *,
    fix(t * 4096 + zipf(n, 11, 3000), 12) AS page,
    zipf(usr, 13, 48) AS ctry, rnd(zipf(usr, 14, 6000), 15) AS ua, rnd(usr, 16) AS ip,
    fix(ref, 17) AS ref_h,
    fix(zipf(n, 18, 60000), 200) AS w1, fix(zipf(n, 19, 60000), 200) AS w2,
    fix(zipf(n, 20, 60000), 200) AS w3, fix(zipf(n, 21, 400000), 22) AS term,
    CASE WHEN u_type < 0.46e0 THEN 'view' WHEN u_type < 0.66e0 THEN 'click' WHEN u_type < 0.78e0 THEN 'search'
         WHEN u_type < 0.87e0 THEN 'api' WHEN u_type < 0.92e0 THEN 'scroll' WHEN u_type < 0.95e0 THEN 'cart'
         WHEN u_type < 0.97e0 THEN 'purchase' WHEN u_type < 0.99e0 THEN 'login'
         WHEN u_type < 0.998e0 THEN 'logout' ELSE 'signup' END AS kind,
    CASE WHEN u_status < 0.84e0 THEN 200 WHEN u_status < 0.91e0 THEN 304 WHEN u_status < 0.94e0 THEN 302
         WHEN u_status < 0.97e0 THEN 404 WHEN u_status < 0.98e0 THEN 403 WHEN u_status < 0.988e0 THEN 429
         WHEN u_status < 0.996e0 THEN 500 WHEN u_status < 0.9992e0 THEN 503 ELSE 504 END AS code
  FROM b
)
SELECT
  tenant_of(t) AS tenant_id,
  -- Traffic grows through the month; events arrive seconds late, and one in a hundred up to 2 h late.
  make_timestamp((1772323200000 + greatest(0, floor(2592000000e0 * (1.25e0 * x - 0.25e0 * x * x)
      + 2000 * ln(1 - uni(n, 23))
      - CASE WHEN uni(n, 24) < 0.01e0 THEN 7200000 * uni(n, 25) ELSE 0 END))::BIGINT) * 1000) AS event_time,
  (fix(n, 26) >> 1)::BIGINT AS event_id,
  (fix(usr, 27) >> 16)::BIGINT AS user_id,
  lower(hex(fix(visit, 28) | 9223372036854775808::UBIGINT)) AS session_id,
  kind AS event_type,
  CASE WHEN kind = 'api' THEN skew(['GET','POST','PUT','DELETE','PATCH'], n, 29)
       WHEN u_type >= 0.92e0 THEN 'POST' ELSE 'GET' END AS http_method,
  code::SMALLINT AS status,
  substr('USINBRDEGBJPFRIDCAMXESITKRAUNLPLTRVNSEPHARTHNGEGZACOCHBEATPTCZRONODKFIIENZCLPEMYSGILGRHUUAKEMAIS',
         2 * ctry - 1, 2) AS country,
  CASE WHEN uni(usr, 30) < 0.88e0 THEN word(1000000 + ctry * 1000 + zipf(usr, 31, 400))
       || pick(['', '', 'ton', ' bay', 'burg', ' hills'], fix(ctry * 1000 + zipf(usr, 31, 400), 32)) END AS city,
  pick(['mobile','mobile','mobile','mobile','desktop','desktop','desktop','tablet','tv'], ua) AS device,
  'Mozilla/5.0 (' || pick(['Linux; Android 15','Linux; Android 14','iPhone; iOS 19_1','iPhone; iOS 18_6',
      'Windows NT 10.0; x64','Macintosh; OS X 15_4','X11; Linux x86_64','iPad; iOS 18_3','SmartTV; Linux'], ua)
    || ') ' || pick(['Chrome','Chrome','Chrome','Safari','Safari','Firefox','Edge','Opera'], ua >> 8)
    || '/' || (110 + (ua >> 16) % 36) || '.0.' || ((ua >> 24) % 7000) AS user_agent,
  'https://' || word(2000000 + t) || '.example/'
    || pick(['shop','shop','blog','docs','news','item','item','help','account','video','api/v2'], page >> 52)
    || '/' || spell(page) || '-' || spell(hash(page))
    || CASE WHEN u_url < 0.07e0 THEN '?id=' || (rnd(n, 33) % 5000000)
            WHEN u_url < 0.12e0 THEN '?page=' || zipf(n, 33, 60) ELSE '' END AS url,
  pick(['https://www.','https://','https://m.','http://'], ref_h >> 56)
    || word(3000000 + floor(pow(ref, 0.75e0))::BIGINT) || '.example/'
    || CASE WHEN ref > 12 THEN spell(ref_h) || '/' || ((ref_h >> 40) % 10000) ELSE '' END AS referrer,
  CASE WHEN kind = 'search' THEN spell(term)
    || CASE WHEN (term >> 60) > 4 THEN ' ' || spell(hash(term)) ELSE '' END END AS search_term,
  CASE WHEN code >= 500 THEN skew(['upstream timeout calling ','connection reset by ','pool exhausted in ',
                                   'deadlock detected in ','out of memory in '], n, 34)
       WHEN code >= 400 THEN skew(['no route for ','access denied to ','quota exceeded for '], n, 34)
       ELSE skew(['served ','rendered ','cache hit ','cache miss ','fetched ','queued ','updated ','retrying ',
                  'validated ','redirected to ','skipped ','slow query on '], n, 34) END
    || spell(w1)
    || CASE WHEN u_msg < 0.04e0 THEN ', then ' || spell(w2) || ', ' || spell(w3)
            WHEN u_msg < 0.06e0 THEN ' said "' || spell(w2) || ' ' || spell(w3) || '"'
            WHEN u_msg < 0.065e0 THEN ' ' || pick(['größe','données','año','検索','ошибка'], w3) || ' ' || spell(w2)
            WHEN u_msg < 0.40e0 THEN ' ' || spell(w2) || ' in ' || zipf(n, 35, 9000) || ' ms'
            WHEN u_msg < 0.70e0 THEN ' for ' || spell(w2) || ' ' || spell(w3)
            WHEN u_msg < 0.78e0 THEN ' ' || spell(w2) || ' from ' || spell(w3) || ' shard=' || (rnd(n, 35) % 512)
                                     || ' key=' || lower(hex(rnd(n, 36) >> 32))
            ELSE '' END AS message,
  (11 + (fix(ctry * 4 + (ip >> 62)::BIGINT, 37) % 200)) || '.' || (ip & 255) || '.' || ((ip >> 8) & 255)
    || '.' || (1 + (ip >> 16) % 254) AS client_ip,
  ceil(exp(3.8e0 + 1.1e0 * bell(n, 38)) * CASE WHEN code >= 500 THEN 25 ELSE 1 END)::INTEGER AS latency_ms,
  CASE WHEN code IN (302, 304) THEN 0
       ELSE floor(exp(7 + (page % 500)::DOUBLE / 100 + 0.2e0 * bell(n, 41))) END::BIGINT AS bytes_sent,
  CASE WHEN kind IN ('purchase', 'cart') THEN round(exp(3.5e0 + bell(n, 44)), 2) END::DECIMAL(12,2) AS revenue,
  round(exp(1 + 0.9e0 * bell(n, 47)), 3) AS cpu_ms,
  uni(visit, 50) * uni(visit, 51) AS risk_score,
  uni(usr, 52) < 0.06e0 AS is_bot,
  CASE WHEN uni(visit, 53) < 0.25e0 THEN fix(zipf(visit, 54, 20000), 55) % 1000000 END::INTEGER AS campaign_id
FROM c;

COPY generated TO 'events.parquet' (FORMAT parquet, COMPRESSION snappy);
COPY (FROM 'events.parquet') TO 'events.csv' (FORMAT csv, HEADER false, NULLSTR '\N');
COPY (FROM 'events.parquet') TO 'events.ndjson' (FORMAT json);
COPY (
  SELECT tenant_of(r) AS tenant_id, word(2000000 + r) || ' ' || pick(['inc','ltd','labs','group'], fix(r, 60)) AS tenant_name,
         skew(['free','team','business','enterprise'], r, 61) AS tier,
         pick(['amer','emea','apac','latam'], rnd(r, 62)) AS region,
         skew(['retail','media','software','travel','finance','games','health','education','energy'], r, 63) AS industry
  FROM range(1, 5001) AS g(r) ORDER BY r
) TO 'tenants.csv' (FORMAT csv, HEADER false);
