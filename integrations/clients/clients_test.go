package clients

import (
	"database/sql"
	"strings"
	"testing"
	"time"
)

func TestShells(t *testing.T) {
	for shell, takeCommands := range map[string]string{"mariadb": "--named-commands", "mysql": "--commands"} {
		t.Run(shell, func(t *testing.T) {
			n := start(t)
			output := n.run(`use shop
				status
				SHOW TABLES; DESCRIBE orders;
				INSERT INTO orders (id, amount) VALUES (3, 1);
				SELECT nosuch FROM orders;
				SELECT * FROM orders ORDER BY id;`,
				shell, "--no-defaults", "-h127.0.0.1", "-P"+n.port, "-uapp", "-p"+password, "--default-character-set=utf8mb4", "--force", "-vv", takeCommands)
			for _, want := range []string{
				"Doris version", "Tables_in_shop", "amount\tdecimal(12,2)", "1 row affected", "'status':'VISIBLE'", "ERROR 1054 (42S22)",
				"1\tcafé\t12.50\t2026-03-01 10:00:00.125\t2026-03-01\t1\t0.25\tfirst\n2\tNULL", "3\ttea\t1.00",
			} {
				if !strings.Contains(output, want) {
					t.Fatalf("no %q in:\n%s", want, output)
				}
			}
		})
	}
}

func TestGoDriver(t *testing.T) {
	n := start(t)
	placed := time.Date(2026, 4, 5, 6, 7, 8, 9e6, time.UTC)
	for id, options := range []string{"", "&interpolateParams=true&charset=utf8mb4&maxAllowedPacket=0"} {
		db := must(sql.Open("mysql", "app:"+password+"@tcp("+n.mysql+")/shop?parseTime=true"+options))
		defer db.Close()
		tx := must(db.Begin())
		must(tx.Exec("INSERT INTO orders (id, item, placed, paid) VALUES (?, ?, ?, ?)", 10+id, `a'b\`, placed, true))
		if err := tx.Commit(); err != nil {
			t.Fatal(err)
		}
		var item string
		var at time.Time
		var paid bool
		err := db.QueryRow("SELECT item, placed, paid FROM orders WHERE id = ?", 10+id).Scan(&item, &at, &paid)
		if err != nil || item != `a'b\` || !at.Equal(placed) || !paid {
			t.Errorf("with %q: got %q, %v, %v, %v", options, item, at, paid, err)
		}
	}
}

func TestPyMySQLAndSQLAlchemy(t *testing.T) {
	n := start(t)
	n.run("", "python", "python_client.py", n.port, password)
	n.expect("SELECT count(*) FROM shop.orders", "5")
}

func TestJDBC(t *testing.T) {
	for _, options := range []string{"useServerPrepStmts=false", "useServerPrepStmts=true"} {
		t.Run(options, func(t *testing.T) {
			n := start(t)
			n.run("", "java", "-cp", "/usr/share/java/mariadb-java-client.jar", "JdbcClient.java",
				"jdbc:mariadb://"+n.mysql+"/shop?user=app&password="+password+"&"+options)
			n.expect("SELECT sum(amount) FROM shop.orders", "17.00")
		})
	}
}
