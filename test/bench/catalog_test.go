package bench

import (
	"fmt"
	"testing"
	"time"

	"myhub/internal/hubtest"
)

// benchmarkCatalog times what grows with the number of sub-tables and schemas. The hub runs in this process.
func benchmarkCatalog(b *testing.B, config hubtest.Config, statements map[string]string) {
	hub := hubtest.Start(b, flavor(), hubtest.Config{})
	began := time.Now()
	hub.Restart(b, config)
	creation := time.Since(began)
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			hub.Restart(b, config)
		}
		b.ReportMetric(creation.Seconds(), "first-start-s")
	})
	b.Run("reload", func(b *testing.B) {
		for b.Loop() {
			if err := hub.Reload(b, config); err != nil {
				b.Fatal(err)
			}
		}
	})
	statements["tables"] = "SELECT table_schema, table_name, table_rows FROM information_schema.tables"
	statements["columns"] = "SELECT column_name FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'customers'"
	statements["show-tables"] = "SHOW TABLES"
	for name, statement := range statements {
		b.Run(name, func(b *testing.B) {
			c := hub.ConnectAs(b, "root", hub.Schema)
			for b.Loop() {
				c.Must(statement)
			}
		})
	}
}

func BenchmarkSubTables(b *testing.B) {
	for _, parts := range []int{128, 1024} {
		b.Run(fmt.Sprint(parts), func(b *testing.B) {
			benchmarkCatalog(b, hubtest.Config{
				Tables: hubtest.Table(customers.name, customers.key, "wide", customers.columns),
				Rules: fmt.Sprintf(`<rule name="wide" ruleType="hash" maxLen="%d"><shard nodeDataBase="n1" between="0-%d"/><shard nodeDataBase="n2" between="%[2]d-%[1]d"/></rule>`,
					parts, parts/2),
			}, map[string]string{
				"alter":   "ALTER TABLE customers ALTER city SET DEFAULT 'Oslo'",
				"count":   "SELECT COUNT(*) FROM customers",
				"top-ten": "SELECT name FROM customers ORDER BY id LIMIT 10",
				"update":  "UPDATE customers SET name = '' WHERE city = 'Oslo'",
			})
		})
	}
}

// BenchmarkTenants gives each tenant two node databases, and two tables of four sub-tables.
func BenchmarkTenants(b *testing.B) {
	for _, tenants := range []int{20, 200} {
		b.Run(fmt.Sprint(tenants), func(b *testing.B) {
			config := hubtest.Config{Tables: hubtest.Table(customers.name, customers.key, "hash4", customers.columns)}
			for i := range tenants {
				name := fmt.Sprint("t", i)
				config.Users += fmt.Sprintf(`<user name="%s" password="%[1]s" db="%[1]s"/>`, name)
				config.Nodes += fmt.Sprintf(`<dataBase name="{schema}%sa" host="h1"/><dataBase name="{schema}%[1]sb" host="h2"/>`, name)
				config.Rules += fmt.Sprintf(`<rule name="%s" ruleType="hash" maxLen="4"><shard nodeDataBase="{schema}%[1]sa" between="0-2"/><shard nodeDataBase="{schema}%[1]sb" between="2-4"/></rule>`, name)
				config.Schemas += fmt.Sprintf(`<dataBase name="%s" proxyDataBase="{schema}%[1]sa">%s%s</dataBase>`, name,
					hubtest.Table(customers.name, customers.key, name, customers.columns), hubtest.Table(orders.name, orders.key, name, orders.columns))
			}
			benchmarkCatalog(b, config, map[string]string{})
		})
	}
}
