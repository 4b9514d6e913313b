package unique

import (
	"context"
	"fmt"
	"time"

	"myhub/internal/sqltext"
	"myhub/schema"
)

// suspended is the value of filled while rows arrive without claims. Such a key is neither trusted nor filled.
const suspended = 2

// Suspend has all hubs stop trusting the table's claims, until Resume.
func (r *Registry) Suspend(ctx context.Context, table *schema.Table, d *schema.Definition) error {
	return r.eachClaimed(ctx, table, d, func(k *Key, list, where string) error {
		_, err := query(ctx, k.Node, fmt.Sprintf("UPDATE %s SET filled = %d, created = NOW(3)%s AND filled <> %[2]d", list, suspended, where))
		k.filled.Store(false)
		return err
	})
}

// Resume has the claims filled afresh. It returns once every hub has had time to notice the suspension.
func (r *Registry) Resume(ctx context.Context, table *schema.Table, d *schema.Definition) error {
	if err := r.Suspend(ctx, table, d); err != nil {
		return err
	}
	return r.eachClaimed(ctx, table, d, func(k *Key, list, where string) error {
		for {
			rows, err := query(ctx, k.Node, fmt.Sprintf("SELECT 1 FROM %s%s AND created >= NOW(3) - INTERVAL %d MICROSECOND", list, where, noticeTime.Microseconds()))
			if err == nil && len(rows) == 0 {
				_, err = query(ctx, k.Node, "UPDATE "+list+" SET filled = 0"+where)
			}
			if err != nil || len(rows) == 0 {
				return err
			}
			time.Sleep(workTime)
		}
	})
}

func (r *Registry) eachClaimed(ctx context.Context, table *schema.Table, d *schema.Definition, do func(k *Key, list, where string) error) error {
	keys, err := r.Keys(ctx, table, d)
	for _, k := range keys {
		if err == nil && !k.Local {
			err = do(k, k.Node.Table(listTable), " WHERE claims = "+sqltext.QuoteBytes([]byte(k.claims)))
		}
	}
	return err
}
