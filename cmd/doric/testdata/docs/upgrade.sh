# What an upgrade leaves: a table for each tablet, and a load that was prepared.
doric sql 'CREATE DATABASE shop; CREATE TABLE shop.orders_0 (id INT); CREATE TABLE shop.orders_1 (id INT);
  CREATE DATABASE legacy; CREATE TABLE legacy.tablet_15007 (id INT)'
echo 1 | curl -sS -u root: -T - -H two_phase_commit:true -H label:doris_10007_15007_368169781 "$NODE/api/legacy/tablet_15007/_stream_load"
