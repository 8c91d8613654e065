doric sql "CREATE DATABASE demo; CREATE TABLE demo.events (id INT, name STRING);
  SELECT 1 AS id, 'OSL' AS origin INTO OUTFILE 'file://$PWD/flights_' FORMAT AS parquet"
mv flights_*.parquet flights.parquet
printf 'id,amount\n1,2.50\n' > 'Sales 2026.csv'
printf 'id,amount\n2,4.75\n' | gzip > more.csv.gz
echo '{"id": 1, "name": "a"}' | gzip > events.json.gz
echo '2,"b, c"' > events.csv
reply=$(printf '3\td\n' | curl -sS -u root: -T - -H two_phase_commit:true "$NODE/api/demo/events/_stream_load")
[[ $reply =~ \"TxnId\":\ *([0-9]+) ]]
echo "txn_id:7 txn_id:${BASH_REMATCH[1]}" >&3
