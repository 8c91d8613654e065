doric sql 'CREATE DATABASE shop; CREATE TABLE shop.orders (id INT); CREATE TABLE shop.archive (id INT); INSERT INTO shop.orders VALUES (1)'
