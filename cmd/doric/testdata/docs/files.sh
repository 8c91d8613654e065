mkdir -p sales/region=north out
doric sql "SELECT DATE '2026-02-01' AS day, 2.50 AS amount INTO OUTFILE 'file://$PWD/sales/region=north/a_' FORMAT AS parquet"
cp "$REPOSITORY/internal/format/formattest/testdata/v1.orc" sales/
