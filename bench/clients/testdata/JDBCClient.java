import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.TimeZone;
import java.util.UUID;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/** Uses the PostgreSQL driver, and prints what postgres_test.go expects. */
public final class JDBCClient {
  private static final Instant AT = Instant.parse("2024-03-04T09:30:00.123456Z");
  /** After five runs the driver names a statement, and turns to the binary format. */
  private static final int RUNS = 8;

  private JDBCClient() {}

  /** Takes the server's address and password. */
  public static void main(String[] args) throws SQLException, IOException {
    TimeZone.setDefault(TimeZone.getTimeZone("Asia/Tokyo"));
    try (Connection c = DriverManager.getConnection("jdbc:postgresql://" + args[0] + "/qdb", "admin", args[1])) {
      c.createStatement()
          .execute(
              "CREATE TABLE t (ts TIMESTAMP, n LONG, s SYMBOL, price DECIMAL(10, 2), levels DOUBLE[],"
                  + " id UUID, data BINARY, ok BOOLEAN, day DATE) TIMESTAMP(ts)");
      insert(c);
      read(c);
      c.setAutoCommit(false);
      fetch(c);
      undo(c);
      c.setAutoCommit(true);
      copy(c);
      System.out.println(
          "errors: " + state(c, "SELECT * FROM absent") + " " + state(c, "SELECT sum(x % 7) FROM long_sequence(10000000000000)"));
    }
  }

  private static void insert(Connection c) throws SQLException {
    PreparedStatement insert = c.prepareStatement("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
    for (int i = 0; i < 1000; i++) {
      insert.setTimestamp(1, Timestamp.from(AT.plusSeconds(i)));
      insert.setLong(2, i);
      insert.setString(3, "it's");
      insert.setBigDecimal(4, new BigDecimal("12.5"));
      insert.setObject(5, new double[] {1.5, 2.5});
      insert.setObject(6, UUID.fromString("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"));
      insert.setBytes(7, new byte[] {0, -1});
      insert.setBoolean(8, true);
      insert.setDate(9, java.sql.Date.valueOf("2024-03-04"));
      insert.addBatch();
    }
    System.out.println("batch: " + Arrays.stream(insert.executeBatch()).sum() + " " + value(c, "SELECT sum(n) FROM t"));
  }

  private static void read(Connection c) throws SQLException {
    PreparedStatement query = c.prepareStatement("SELECT * FROM t WHERE ts = ?");
    query.setTimestamp(1, Timestamp.from(AT));
    String last = "";
    for (int run = 0; run < RUNS; run++) {
      ResultSet row = query.executeQuery();
      row.next();
      String text =
          String.format(
              "values: %s %s %s %s %s %s %s %s",
              row.getTimestamp("ts").toInstant(), row.getString("s"), row.getBigDecimal("price"),
              Arrays.toString((Object[]) row.getArray("levels").getArray()), row.getObject("id"),
              Arrays.toString(row.getBytes("data")), row.getBoolean("ok"), row.getObject("day", LocalDate.class));
      if (!text.equals(last)) {
        System.out.println(text);
      }
      last = text;
    }
    int before = query.executeQuery().getMetaData().getColumnCount();
    c.createStatement().execute("ALTER TABLE t ADD COLUMN more INT");
    System.out.println("changed table: " + before + " " + query.executeQuery().getMetaData().getColumnCount());
  }

  private static void fetch(Connection c) throws SQLException {
    try (Statement query = c.createStatement()) {
      query.setFetchSize(30_000);
      ResultSet rows = query.executeQuery("SELECT x FROM long_sequence(1000000000000)");
      for (int i = 0; i < 1_000_000; i++) {
        rows.next();
      }
      System.out.println("fetched: " + rows.getLong(1));
    }
  }

  private static void undo(Connection c) throws SQLException {
    c.createStatement().execute("INSERT INTO t (ts) VALUES (now())");
    Savepoint point = c.setSavepoint();
    c.createStatement().execute("DELETE FROM t");
    c.rollback(point);
    c.commit();
    System.out.println("savepoint: " + value(c, "SELECT count(*) FROM t"));
  }

  private static void copy(Connection c) throws SQLException, IOException {
    CopyManager copier = c.unwrap(PGConnection.class).getCopyAPI();
    long rows = copier.copyIn("COPY t (ts, n, s) FROM STDIN CSV", new StringReader("2020-01-01,7,x\n2020-01-02,8,y\n"));
    StringWriter text = new StringWriter();
    copier.copyOut("COPY (SELECT n, s FROM t LIMIT 1) TO STDOUT CSV", text);
    System.out.print("copy: " + rows + " " + text);
  }

  private static String value(Connection c, String sql) throws SQLException {
    ResultSet row = c.createStatement().executeQuery(sql);
    row.next();
    return row.getString(1);
  }

  private static String state(Connection c, String sql) {
    try (Statement query = c.createStatement()) {
      query.setQueryTimeout(1);
      query.execute(sql);
      return "no error";
    } catch (SQLException error) {
      return error.getSQLState();
    }
  }
}
