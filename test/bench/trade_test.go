package bench

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/go-sql-driver/mysql"
)

const districtsEach, buyersEach, stockEach = 10, 1000, 10_000

var (
	warehouses = table{"warehouses", "w", "w INT PRIMARY KEY, takings BIGINT", "n, 0"}
	districts  = table{"districts", "w", "w INT, d INT, takings BIGINT, sales INT, PRIMARY KEY (w, d)", "n DIV 10, n % 10, 0, 0"}
	buyers     = table{"buyers", "w", "w INT, id INT, balance BIGINT, name CHAR(32), PRIMARY KEY (w, id)", "n DIV 1000, n % 1000, 0, MD5(n)"}
	stock      = table{"stock", "w", "w INT, item INT, quantity INT, price INT, PRIMARY KEY (w, item)", "n DIV 10000, n % 10000, 50, n % 97"}
	sales      = table{"sales", "w", "w INT, d INT, id INT, buyer INT, delivered BOOL, PRIMARY KEY (w, d, id), KEY (w, buyer, id)", ""}
	saleLines  = table{"sale_lines", "w", "w INT, d INT, sale INT, item INT, amount INT, PRIMARY KEY (w, d, sale, item)", ""}
)

// BenchmarkTrade has the five transactions of TPC-C in its proportions, on simpler tables that are
// sharded by warehouse. As there, 1% of items and 15% of payments involve another warehouse.
func BenchmarkTrade(b *testing.B) {
	const clients = 16
	for _, size := range []int{4, 40} {
		b.Run(fmt.Sprint(size, "-warehouses"), func(b *testing.B) {
			r := newRigOf(b, warehouses, districts, buyers, stock, sales, saleLines)
			for t, each := range map[table]int{warehouses: 1, districts: districtsEach, buyers: buyersEach, stock: stockEach} {
				r.fill(b, t, size*each, true)
			}
			var lastSale atomic.Int64
			r.inBothForms(b, "mix", func(b *testing.B, s sender) {
				together(b, clients, func() {
					t := trade{sender: s, warehouses: size, w: rand.IntN(size), d: rand.IntN(districtsEach), buyer: rand.IntN(buyersEach)}
					if err := t.run(int(lastSale.Add(1))); err != nil {
						b.Error(err)
					}
				})
			})
		})
	}
}

// A trade is one transaction, which does nothing more after its first error.
type trade struct {
	sender
	tx                      *sql.Tx
	err                     error
	warehouses, w, d, buyer int
}

func (t *trade) run(sale int) error {
	if t.tx, t.err = t.db.Begin(); t.err != nil {
		return t.err
	}
	switch share := rand.IntN(100); {
	case share < 45:
		t.sell(sale)
	case share < 88:
		t.pay()
	case share < 92:
		t.do("SELECT id, delivered FROM sales WHERE w = ? AND buyer = ? ORDER BY id DESC LIMIT 1", t.w, t.buyer)
		t.do("SELECT item, amount FROM sale_lines WHERE w = ? AND d = ? AND sale > ?", t.w, t.d, sale-100)
	case share < 96:
		t.do("UPDATE sales SET delivered = 1 WHERE w = ? AND d = ? AND id BETWEEN ? AND ?", t.w, t.d, sale-2000, sale-1000)
		t.do("UPDATE buyers SET balance = balance + 1 WHERE w = ? AND id = ?", t.w, t.buyer)
	default:
		t.do(`SELECT COUNT(DISTINCT s.item) FROM sale_lines l JOIN stock s ON s.w = l.w AND s.item = l.item
			WHERE l.w = ? AND l.d = ? AND l.sale > ? AND s.quantity < 50`, t.w, t.d, sale-1000)
	}
	if t.err == nil {
		return t.tx.Commit()
	}
	const deadlock = 1213
	if failure, ok := errors.AsType[*mysql.MySQLError](t.err); ok && failure.Number == deadlock && t.tx.Rollback() == nil {
		return t.run(sale)
	}
	return errors.Join(t.err, t.tx.Rollback())
}

func (t *trade) sell(sale int) {
	t.do("SELECT name, balance FROM buyers WHERE w = ? AND id = ?", t.w, t.buyer)
	t.do("UPDATE districts SET sales = sales + 1 WHERE w = ? AND d = ?", t.w, t.d)
	t.do("INSERT INTO sales VALUES (?, ?, ?, ?, 0)", t.w, t.d, sale, t.buyer)
	items := make([]int, 5+rand.IntN(11))
	for i := range items {
		items[i] = rand.IntN(stockEach)
	}
	slices.Sort(items)
	for _, item := range slices.Compact(items) {
		supplier := t.elsewhere(1)
		t.do("SELECT quantity, price FROM stock WHERE w = ? AND item = ? FOR UPDATE", supplier, item)
		t.do("UPDATE stock SET quantity = quantity - 1 WHERE w = ? AND item = ?", supplier, item)
		t.do("INSERT INTO sale_lines VALUES (?, ?, ?, ?, ?)", t.w, t.d, sale, item, item%97)
	}
}

func (t *trade) pay() {
	amount, home := rand.IntN(5000), t.elsewhere(15)
	t.do("UPDATE warehouses SET takings = takings + ? WHERE w = ?", amount, t.w)
	t.do("UPDATE districts SET takings = takings + ? WHERE w = ? AND d = ?", amount, t.w, t.d)
	t.do("SELECT name, balance FROM buyers WHERE w = ? AND id = ? FOR UPDATE", home, t.buyer)
	t.do("UPDATE buyers SET balance = balance - ? WHERE w = ? AND id = ?", amount, home, t.buyer)
}

// elsewhere is another warehouse so many times in a hundred, and otherwise the trade's own.
func (t *trade) elsewhere(percent int) int {
	if rand.IntN(100) >= percent {
		return t.w
	}
	return (t.w + 1 + rand.IntN(t.warehouses-1)) % t.warehouses
}

func (t *trade) do(statement string, values ...int) {
	var rows *sql.Rows
	if t.err == nil {
		rows, t.err = t.send(t.tx, statement, values...)
	}
	if t.err == nil {
		t.err = rows.Close()
	}
}
