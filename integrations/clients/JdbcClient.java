import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.util.StringJoiner;

/** Uses a node as a BI tool does. Its argument is a JDBC URL. */
public class JdbcClient {
  public static void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection(arguments[0])) {
      browse(connection.getMetaData());
      write(connection);
      read(connection);
      expect(true, connection.isValid(5));
    }
  }

  static void browse(DatabaseMetaData meta) throws SQLException {
    expect("information_schema mysql shop", column(meta.getCatalogs(), "TABLE_CAT"));
    expect("orders", column(meta.getTables("shop", null, "%", new String[] {"TABLE"}), "TABLE_NAME"));
    expect("id item amount placed day paid weight note", column(meta.getColumns("shop", null, "orders", "%"), "COLUMN_NAME"));
    expect("-5 12 3 93 91 -7 8 -1", column(meta.getColumns("shop", null, "orders", "%"), "DATA_TYPE"));
    expect("id", column(meta.getPrimaryKeys("shop", null, "orders"), "COLUMN_NAME"));
    expect("PRIMARY", column(meta.getIndexInfo("shop", null, "orders", true, true), "INDEX_NAME"));
    expect("", column(meta.getImportedKeys("shop", null, "orders"), "FK_NAME"));
    expect("", column(meta.getExportedKeys("shop", null, "orders"), "FK_NAME"));
    expect("", column(meta.getProcedures("shop", null, "%"), "PROCEDURE_NAME"));
    expect("", column(meta.getFunctions("shop", null, "%"), "FUNCTION_NAME"));
  }

  static void write(Connection connection) throws SQLException {
    connection.setAutoCommit(false);
    try (PreparedStatement insert = connection.prepareStatement("INSERT INTO orders (id, amount, placed, paid) VALUES (?, ?, ?, ?)")) {
      for (int id = 3; id <= 5; id++) {
        insert.setLong(1, id);
        insert.setBigDecimal(2, new BigDecimal("1.50"));
        insert.setTimestamp(3, Timestamp.valueOf("2026-04-05 06:07:08.009"));
        insert.setBoolean(4, true);
        insert.addBatch();
      }
      expect(3, insert.executeBatch().length);
    }
    connection.commit();
    connection.setAutoCommit(true);
  }

  static void read(Connection connection) throws SQLException {
    try (PreparedStatement select = connection.prepareStatement("SELECT * FROM orders WHERE id = ?")) {
      select.setInt(1, 4);
      ResultSet row = select.executeQuery();
      expect(true, row.next());
      expect("tea", row.getObject("item"));
      expect(new BigDecimal("1.50"), row.getObject("amount"));
      expect(Timestamp.valueOf("2026-04-05 06:07:08.009"), row.getObject("placed"));
      expect(true, row.getObject("paid"));
      expect(null, row.getObject("day"));
      ResultSetMetaData meta = row.getMetaData();
      expect(ResultSetMetaData.columnNoNulls, meta.isNullable(1));
      expect(20, meta.getPrecision(2));
      expect("12,2", meta.getPrecision(3) + "," + meta.getScale(3));
    }
    try (Statement statement = connection.createStatement()) {
      statement.setMaxRows(2);
      statement.setQueryTimeout(30);
      expect("1 2", column(statement.executeQuery("SELECT id FROM orders ORDER BY id"), "id"));
    }
  }

  static String column(ResultSet rows, String name) throws SQLException {
    StringJoiner values = new StringJoiner(" ");
    while (rows.next()) {
      values.add(rows.getString(name));
    }
    return values.toString();
  }

  static void expect(Object want, Object got) {
    if (!java.util.Objects.equals(want, got)) {
      throw new AssertionError("got " + got + ", want " + want);
    }
  }
}
