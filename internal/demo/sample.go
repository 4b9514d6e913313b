package demo

import (
	"fmt"
	"strings"
	"time"
)

const (
	customerCount = 300
	productCount  = 20
	ticketCount   = 350
	historyDays   = 80 // within the three past months that the date rule covers
	postCount     = 30
)

// sampleTenants generates the data. Multiplying by primes scatters values with no random source,
// so every demo holds the same rows.
func sampleTenants(today time.Time) []tenant { return []tenant{shop(today), blog()} }

func shop(today time.Time) tenant {
	daysAgo := func(days int) string { return today.AddDate(0, 0, -days).Format(time.DateOnly) }
	regions := []string{"north", "east", "south", "west", "central"}
	t := tenant{name: "shop", unshardedTables: []string{
		"CREATE TABLE products (id INT NOT NULL PRIMARY KEY, name VARCHAR(40) NOT NULL, price DECIMAL(8,2) NOT NULL)",
	}}
	t.insert("products", productCount, func(id int) string {
		return fmt.Sprintf("%d, 'Product %d', %d.99", id, id, id*37%90)
	})
	for customer := 1; customer <= customerCount; customer++ {
		t.insert("customers", 1, func(int) string {
			return fmt.Sprintf("%d, 'Customer %d', '%s'", customer, customer, regions[customer%len(regions)])
		})
		t.insert("orders (customer_id, product_id, quantity, placed)", 2+customer%7, func(n int) string {
			return fmt.Sprintf("%d, %d, %d, '%s'",
				customer, 1+(customer*7+n*13)%productCount, 1+customer*n%5, daysAgo((customer*11+n*17)%historyDays))
		})
	}
	for ticket := range ticketCount {
		t.insert("tickets (customer_id, subject)", 1, func(int) string {
			return fmt.Sprintf("%d, 'Question about product %d'", 1+ticket*31%customerCount, 1+ticket%productCount)
		})
	}
	for day := range historyDays {
		t.insert("page_views", productCount, func(product int) string {
			return fmt.Sprintf("'%s', %d, %d", daysAgo(day), product, (day*53+product*97)%500)
		})
	}
	return t
}

func blog() tenant {
	t := tenant{name: "blog", unshardedTables: []string{
		"CREATE TABLE posts (id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, title VARCHAR(80) NOT NULL)",
		"CREATE TABLE comments (id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, post_id INT NOT NULL, body TEXT, KEY (post_id))",
	}}
	t.insert("posts", postCount, func(id int) string { return fmt.Sprintf("%d, 'Post %d'", id, id) })
	for post := 1; post <= postCount; post++ {
		t.insert("comments (post_id, body)", 1+post*7%9, func(n int) string {
			return fmt.Sprintf("%d, 'Comment %d on post %d'", post, n, post)
		})
	}
	return t
}

// insert adds one INSERT of the rows values(1) to values(count). They must share a rule key, so
// that the statement goes to one server.
func (t *tenant) insert(into string, count int, values func(n int) string) {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = "(" + values(i+1) + ")"
	}
	t.inserts = append(t.inserts, "INSERT INTO "+into+" VALUES "+strings.Join(rows, ", "))
}
