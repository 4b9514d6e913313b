package clients

import (
	"context"
	"regexp"
	"testing"
	"time"

	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"myhub/internal/hubtest"
)

// A member is a sharded table's model, with more than the table has at first.
type member struct {
	ID       int64
	Name     string `gorm:"size:80;not null"`
	Email    string `gorm:"size:60;index"`
	Points   int    `gorm:"default:10"`
	JoinedAt time.Time
}

// A badge is the model of an unsharded table that does not exist at first.
type badge struct {
	ID    int64
	Title string `gorm:"size:30;uniqueIndex"`
}

// A ddlCounter is a logger that counts schema changes.
type ddlCounter struct {
	logger.Interface
	count int
}

var ddl = regexp.MustCompile(`^(CREATE|ALTER|DROP) `)

func (c *ddlCounter) Trace(_ context.Context, _ time.Time, statement func() (string, int64), _ error) {
	if sql, _ := statement(); ddl.MatchString(sql) {
		c.count++
	}
}

func TestGORMMigration(t *testing.T) {
	config := hubtest.Config{Tables: hubtest.Table("members", "id", "hash4", "id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY, name VARCHAR(10) NOT NULL")}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		conn, changes := hub.Connect(t), &ddlCounter{Interface: logger.Discard}
		conn.Must("INSERT INTO members VALUES (1, 'Ann'), (2, 'Bob')")
		db, err := gorm.Open(mysql.New(mysql.Config{Conn: hub.Open(t, "parseTime=true")}), &gorm.Config{Logger: changes})
		must(err)

		must(db.AutoMigrate(&member{}, &badge{}))
		first := changes.count
		must(db.AutoMigrate(&member{}, &badge{}))
		if first == 0 || changes.count != first {
			t.Errorf("the first migration made %d changes and the second, which should make none, %d", first, changes.count-first)
		}
		hub.Node(t, "n2").Expect("SELECT name, points FROM members_2 FORCE INDEX (idx_members_email)", "Bob,10")

		added := []member{{Name: "a name that was too long before", JoinedAt: time.Now()}, {Name: "Dee", Points: 3, JoinedAt: time.Now()}}
		must(db.Create(&added).Error)
		must(db.Create(&badge{Title: "first"}).Error)
		must(db.Model(&added[1]).Update("email", "dee@example.com").Error)
		conn.Expect("SELECT name, points FROM members WHERE email = 'dee@example.com'", "Dee,3")
		conn.Expect("SELECT COUNT(*), SUM(points) FROM members", "4,33")
	})
}
