-- f1 busiest airports
SELECT origin, COUNT(*) AS n, AVG(delay) FROM flights GROUP BY origin ORDER BY n DESC, origin LIMIT 10;
-- f2 worst routes
SELECT origin, destination, AVG(delay) AS d FROM flights GROUP BY origin, destination HAVING COUNT(*) > 500 ORDER BY d DESC, origin, destination LIMIT 10;
-- f3 delay by hour
SELECT HOUR(date) AS h, AVG(delay), MAX(delay) FROM flights GROUP BY h ORDER BY h;
-- f4 a narrow filter
SELECT COUNT(*), SUM(distance) FROM flights WHERE origin = 'SFO' AND delay > 60;
-- f5 the longest delays
SELECT * FROM flights ORDER BY delay DESC, date, origin LIMIT 10;
-- f6 distinct values in groups
SELECT MONTH(date) AS m, COUNT(DISTINCT origin), COUNT(DISTINCT distance) FROM flights GROUP BY m ORDER BY m;
