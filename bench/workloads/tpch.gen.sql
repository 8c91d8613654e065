-- TPC-H from DuckDB's own generator, at scale 1 for ten million rows, and its queries, one a line.
CALL dbgen(sf = getvariable('rows') / 10000000);
COPY region TO 'tpch.region.parquet';
COPY nation TO 'tpch.nation.parquet';
COPY supplier TO 'tpch.supplier.parquet';
COPY customer TO 'tpch.customer.parquet';
COPY part TO 'tpch.part.parquet';
COPY partsupp TO 'tpch.partsupp.parquet';
COPY orders TO 'tpch.orders.parquet';
COPY lineitem TO 'tpch.lineitem.parquet';
COPY (SELECT trim(regexp_replace(query, '\s+', ' ', 'g'), '; ') FROM tpch_queries() ORDER BY query_nr)
TO 'tpch.queries.txt' (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '');
