package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
)

const accounts = 400

// A bank is the load, and remembers what its clients were told.
type bank struct {
	schema                     string
	lastRef, committed, failed atomic.Int64

	mu sync.Mutex
	// stored says of a transfer whether it must or must not be there. One whose COMMIT failed is absent.
	stored map[int64]bool
}

func openBank(t *testing.T, hub *hubtest.Hub) *bank {
	rows := make([]string, accounts)
	for id := range rows {
		rows[id] = fmt.Sprintf("(%d, 0, REPEAT('n%[1]d', 40))", id)
	}
	c := hub.Connect(t)
	defer c.Close()
	c.Must("INSERT INTO accounts VALUES " + strings.Join(rows, ","))
	return &bank{schema: hub.Schema, stored: map[int64]bool{}}
}

// work logs in again after every error, and now and then vanishes in the middle of something.
func (b *bank) work(ctx context.Context, t *testing.T, addr string, random *rand.Rand) {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		c, err := client.Connect(addr, "app", "app", b.schema)
		if err != nil {
			continue
		}
		for step := 0; err == nil && ctx.Err() == nil && step < 200; step++ {
			time.Sleep(2 * time.Millisecond)
			if random.IntN(2) == 0 {
				err = b.transfer(c, random)
			} else {
				err = b.read(t, c, random)
			}
		}
		if err == nil {
			abandon(c, random)
		}
		_ = c.Close()
	}
}

func (b *bank) transfer(c *client.Conn, random *rand.Rand) error {
	ref, payer, payee, amount := b.lastRef.Add(1), random.IntN(accounts), random.IntN(accounts), random.IntN(100)
	b.note(ref, new(false))
	for _, statement := range []string{
		"BEGIN",
		fmt.Sprintf("UPDATE accounts SET balance = balance - %d WHERE id = %d", amount, payer),
		fmt.Sprintf("UPDATE accounts SET balance = balance + %d WHERE id = %d", amount, payee),
		fmt.Sprintf("INSERT INTO transfers (ref, payer, payee, amount) VALUES (%d, %d, %d, %d)", ref, payer, payee, amount),
	} {
		if _, err := c.Execute(statement); err != nil {
			b.failed.Add(1)
			return err
		}
	}
	if err := c.Commit(); err != nil {
		b.failed.Add(1)
		b.note(ref, nil)
		return err
	}
	b.committed.Add(1)
	b.note(ref, new(true))
	return nil
}

func (b *bank) note(ref int64, stored *bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if delete(b.stored, ref); stored != nil {
		b.stored[ref] = *stored
	}
}

// read may fail, but must never give a wrong answer.
func (b *bank) read(t *testing.T, c *client.Conn, random *rand.Rand) error {
	id := random.IntN(accounts)
	query := []string{
		"SELECT id FROM accounts WHERE id = ?",
		fmt.Sprintf("SELECT id AS never_seen_%d FROM accounts WHERE id = ?", random.Uint32()),
		"SELECT id FROM accounts WHERE id >= ? ORDER BY id LIMIT 3",
		"SELECT COUNT(*) FROM accounts WHERE id < ?",
		"SELECT b.id FROM accounts a JOIN accounts b ON b.id = 399 - a.id WHERE a.id = 399 - ?",
	}[random.IntN(5)]
	var args []any
	if random.IntN(2) == 0 {
		args = append(args, id)
	} else {
		query = strings.Replace(query, "?", strconv.Itoa(id), 1)
	}
	result, err := c.Execute(query, args...)
	if err != nil {
		if code := hubtest.Code(err); code == mysql.ER_NOT_SUPPORTED_YET || code == mysql.ER_PARSE_ERROR {
			t.Errorf("%s: %v", query, err)
		}
		return err
	}
	if got, err := result.GetInt(0, 0); err != nil || got != int64(id) {
		t.Errorf("%s with %d gave %d (%v)", query, id, got, err)
	}
	return nil
}

// abandon leaves something under way for the hub to clear up.
func abandon(c *client.Conn, random *rand.Rand) {
	statements := [][]string{
		{"BEGIN", "UPDATE accounts SET balance = balance + 1 WHERE id IN (1, 2)", "SELECT SLEEP(600)"},
		{"CREATE TEMPORARY TABLE mine (n INT)", "DO GET_LOCK(UUID(), 0)", "SELECT * FROM accounts"},
		{"SELECT * FROM accounts a, accounts b ORDER BY a.note"},
	}[random.IntN(3)]
	var err error
	for _, statement := range statements[:len(statements)-1] {
		if err == nil {
			_, err = c.Execute(statement)
		}
	}
	if c.ResetSequence(); err == nil && c.WritePacket(append([]byte{0, 0, 0, 0, mysql.COM_QUERY}, statements[len(statements)-1]...)) == nil {
		time.Sleep(5 * time.Millisecond)
	}
}

func (b *bank) audit(t *testing.T, hub *hubtest.Hub) {
	for _, server := range hub.Nodes {
		direct := hubtest.Direct(t, server, "")
		hubtest.Await(t, "no branch is in doubt", func() bool { return len(direct.Must("XA RECOVER").Rows) == 0 })
		direct.Close()
	}
	c := hub.Connect(t)
	defer c.Close()
	c.Expect(`SELECT id FROM (SELECT id, -balance AS amount FROM accounts UNION ALL SELECT payee, SUM(amount) FROM transfers GROUP BY payee
		UNION ALL SELECT payer, -SUM(amount) FROM transfers GROUP BY payer) entries GROUP BY id HAVING SUM(amount) <> 0`, "")
	found := map[string]bool{}
	for _, ref := range c.Must("SELECT ref FROM transfers").Column(0) {
		found[ref] = true
	}
	var faults []error
	for ref, want := range b.stored {
		if found[fmt.Sprint(ref)] != want && len(faults) < 10 {
			faults = append(faults, fmt.Errorf("transfer %d: committed is %v, and stored is %v", ref, want, !want))
		}
	}
	output, err := hub.Command(t, "verify")
	if err = errors.Join(append(faults, err)...); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
