import java.sql.*;

/** Prints what JDBC reports. Arguments: host:port, database. */
public class Jdbc {
    public static void main(String[] args) throws SQLException {
        String url = "jdbc:mariadb://" + args[0] + "/" + args[1] + "?user=app&password=app&allowPublicKeyRetrieval=true&";
        try (Connection c = DriverManager.getConnection(url)) {
            metadata(c, args[1]);
        }
        for (String mode : new String[] {"useServerPrepStmts=false", "useServerPrepStmts=true", "rewriteBatchedStatements=true"}) {
            try (Connection c = DriverManager.getConnection(url + mode)) {
                batch(c, mode);
            }
        }
    }

    static void metadata(Connection c, String database) throws SQLException {
        DatabaseMetaData meta = c.getMetaData();
        print("tables", meta.getTables(database, null, "%", new String[] {"TABLE"}), "TABLE_NAME");
        print("columns", meta.getColumns(database, null, "people", "%"), "COLUMN_NAME");
        print("primary key", meta.getPrimaryKeys(database, null, "people"), "COLUMN_NAME");
        print("indexes", meta.getIndexInfo(database, null, "people", false, true), "INDEX_NAME");
        print("parents", meta.getImportedKeys(database, null, "people"), "PKTABLE_NAME");

        // An updatable result writes to the table that its column metadata names.
        Statement s = c.createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE);
        ResultSet row = s.executeQuery("SELECT id, name FROM people WHERE id = 2");
        row.next();
        row.updateString("name", "Bea");
        row.updateRow();
        print("updated", c.createStatement().executeQuery("SELECT name FROM people WHERE id = 2"), "name");
    }

    static void batch(Connection c, String mode) throws SQLException {
        c.setAutoCommit(false);
        PreparedStatement insert = c.prepareStatement("INSERT INTO people (name, age) VALUES (?, ?)", Statement.RETURN_GENERATED_KEYS);
        for (int age = 0; age < 5; age++) {
            insert.setString(1, mode);
            insert.setInt(2, age);
            insert.addBatch();
        }
        insert.executeBatch();
        c.commit();
        PreparedStatement find = c.prepareStatement("SELECT age FROM people WHERE id = ? AND name = ?");
        StringBuilder ages = new StringBuilder();
        for (ResultSet keys = insert.getGeneratedKeys(); keys.next(); ) {
            find.setLong(1, keys.getLong(1));
            find.setString(2, mode);
            ages.append(values(find.executeQuery(), "age"));
        }
        System.out.println("ages by generated key:" + ages);
    }

    static void print(String label, ResultSet rows, String column) throws SQLException {
        System.out.println(label + ":" + values(rows, column));
    }

    static String values(ResultSet rows, String column) throws SQLException {
        StringBuilder all = new StringBuilder();
        while (rows.next()) {
            all.append(' ').append(rows.getString(column));
        }
        return all.toString();
    }
}
