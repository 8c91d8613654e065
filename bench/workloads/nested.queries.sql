-- n1 sizes and subscripts
SELECT SUM(size(scores)), SUM(scores[1]) FROM nested;
duckdb: SELECT SUM(len(scores)), SUM(scores[1]) FROM nested;
-- n2 membership
SELECT COUNT(*) FROM nested WHERE array_contains(tags, 'tag7');
-- n3 group by a map's value
SELECT attributes['os'] AS os, COUNT(*) FROM nested GROUP BY os ORDER BY os;
-- n4 fields of a struct
SELECT struct_element(address, 'city') AS city, MAX(struct_element(address, 'zip')) FROM nested GROUP BY city ORDER BY city LIMIT 10;
duckdb: SELECT address.city AS city, MAX(address.zip) FROM nested GROUP BY city ORDER BY city LIMIT 10;
-- n5 a field inside an array
SELECT SUM(struct_element(items[1], 'price')) FROM nested;
duckdb: SELECT SUM(items[1].price) FROM nested;
-- n6 a JSON path
SELECT SUM(json_extract_int(payload, '$.user.age')) FROM nested;
duckdb: SELECT SUM(json_extract(payload, '$.user.age')::INTEGER) FROM nested;
