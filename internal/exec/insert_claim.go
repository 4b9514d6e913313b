package exec

import (
	"fmt"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/idgen"
	"myhub/internal/backend"
	"myhub/internal/unique"
	"myhub/internal/wire"
	"myhub/xa"
)

// readKeysPlainly notes each row's values for the unique keys, if the hub can tell them all. An id
// that is yet to be generated is left for completeKeys.
func (run *insertion) readKeysPlainly() bool {
	d := run.plan.Definition
	for i := 0; run.plan.Keys != nil && i < len(run.rows); i++ {
		like, shift := run.written(i)
		generated := d.AutoIncrement >= 0 && run.generates(run.idOperand(i))
		run.rows[i].values = make([]unique.Value, len(run.plan.Keys))
		for k, key := range run.plan.Keys {
			if key.Local && run.plan.OnDuplicate != Update || generated && key.Has(d.AutoIncrement) && len(key.Columns) == 1 {
				continue
			}
			var ok bool
			if run.rows[i].values[k], ok = run.plainValue(key, d, func(column int) Operand { return like.Unique[column].Shifted(shift) }); !ok || generated && key.Has(d.AutoIncrement) {
				return false
			}
		}
	}
	return true
}

// completeKeys adds the generated ids that need a claim.
func (run *insertion) completeKeys() {
	for k, key := range run.plan.Keys {
		for i := range run.rows {
			if row := &run.rows[i]; row.generated && !key.Local && key.Has(run.plan.Definition.AutoIncrement) && !run.plan.skipsGenerated(key) {
				row.values[k] = unique.Value{[]byte(row.id)}
			}
		}
	}
}

// skipsGenerated reports whether generated ids go without a claim, so that an insert need not reach
// another server. Only a snowflake may: no client or other hub comes upon one by counting.
func (ins *Insert) skipsGenerated(key *unique.Key) bool {
	return ins.IDs != nil && ins.IDKind == idgen.Snowflake && key.Has(ins.Definition.AutoIncrement)
}

func (run *insertion) claimsOf(k int) (claims []unique.Claim) {
	for _, row := range run.rows {
		if !run.plan.Keys[k].Local && row.values[k] != nil {
			claims = append(claims, unique.Claim{Value: row.values[k], Part: row.part})
		}
	}
	return claims
}

func (run *insertion) needsClaims() bool {
	for k, key := range run.plan.Keys {
		if !key.Local && slices.ContainsFunc(run.rows, func(row placedRow) bool { return row.values[k] != nil }) {
			return true
		}
	}
	return false
}

// ask runs one of the hub's own statements in the transaction.
func (c *Call) ask(node *backend.Node, access xa.Access, sql string) (*backend.Result, error) {
	conn, err := c.connectOne(node, access)
	if err != nil {
		return nil, err
	}
	defer c.releaseOne(conn)
	if err := conn.Send(backend.Request{SQL: []byte(sql)}); err != nil {
		return nil, err
	}
	return conn.Result(wire.Text)
}

// claimTogether locks the rows' claims, and reports whether every row can only conflict within its
// own sub-table, whose index then decides.
func (run *insertion) claimTogether() (bool, error) {
	together := true
	for k, key := range run.plan.Keys {
		claims := run.claimsOf(k)
		if claims == nil {
			continue
		}
		result, err := run.ask(key.Node, xa.Write, key.ClaimSQL(claims...))
		if err == nil && together && result.OK.AffectedRows != uint64(len(claims)) {
			if result, err = run.ask(key.Node, xa.Write, key.ForeignSQL(claims)); err == nil {
				together = len(result.Rows) == 0
			}
		}
		if err == nil && together && run.mayLackClaims(key) {
			var holders []int
			holders, err = key.Search(run.Borrower.Context(), valuesOf(claims)...)
			together = !slices.ContainsFunc(holders, func(part int) bool {
				return slices.ContainsFunc(claims, func(claim unique.Claim) bool { return claim.Part != part })
			})
		}
		if err != nil {
			return false, err
		}
	}
	return together, nil
}

func (run *insertion) mayLackClaims(key *unique.Key) bool {
	return !key.Filled() || run.plan.skipsGenerated(key)
}

func valuesOf(claims []unique.Claim) []unique.Value {
	values := make([]unique.Value, len(claims))
	for i, claim := range claims {
		values[i] = claim.Value
	}
	return values
}

// A conflict is a stored row that has one of a new row's values.
type conflict struct{ key, part int }

// writeOneByOne settles each row's conflicts with other sub-tables, and writes it before the next.
func (run *insertion) writeOneByOne() error {
	for i := range run.rows {
		one := &insertion{Call: run.Call, plan: run.plan, rows: run.rows[i : i+1], first: i, keys: run.keys, total: run.total, before: run.before + i}
		conflicts, err := one.conflicts()
		if err != nil {
			return err
		}
		proceed, err := one.settle(conflicts)
		if err == nil && proceed {
			one.group()
			err = one.send()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// conflicts finds and locks them, in the order of the keys.
func (run *insertion) conflicts() (conflicts []conflict, err error) {
	row := &run.rows[0]
	for k, key := range run.plan.Keys {
		if row.values[k] == nil {
			continue
		}
		suspects := []int{row.part}
		if !key.Local {
			if suspects, err = run.suspects(key, row.values[k]); err != nil {
				return nil, err
			}
		}
		for _, part := range suspects {
			holder := &run.table().Parts[part]
			result, err := run.ask(holder.Node, xa.Lock, "SELECT 1 FROM "+holder.Quoted+" WHERE "+key.Matching(row.values[k])+" LIMIT 1 FOR UPDATE")
			if err != nil {
				return nil, err
			}
			if len(result.Rows) > 0 {
				conflicts = append(conflicts, conflict{k, part})
			}
		}
	}
	return conflicts, nil
}

func (run *insertion) suspects(key *unique.Key, value unique.Value) ([]int, error) {
	result, err := run.ask(key.Node, xa.Write, key.HolderSQL(value)+" FOR UPDATE")
	if err != nil {
		return nil, err
	}
	if len(result.Rows) > 0 && !run.mayLackClaims(key) {
		if part := key.PartNamed(result.Rows[0][0]); part != unique.Several {
			return []int{part}, nil
		}
	}
	return key.Search(run.Borrower.Context(), value)
}

// settle does what the statement says about the row's conflicts, and reports whether the row is
// still to be sent.
func (run *insertion) settle(conflicts []conflict) (proceed bool, err error) {
	row, keys := &run.rows[0], run.plan.Keys
	switch mode := run.plan.OnDuplicate; {
	case len(conflicts) == 0:
	case mode == Replace:
		for _, found := range conflicts {
			if err := run.displace(found); err != nil {
				return false, err
			}
		}
		conflicts = nil
	case mode == Update && run.plan.UpdatesRuleKey && conflicts[0].part != row.part:
		return false, wire.Unsupported("ON DUPLICATE KEY UPDATE that moves a row to another sub-table", "leave the rule key out of the assignments")
	case mode == Update: // there it meets that row, and updates it
		row.part = conflicts[0].part
		other := slices.IndexFunc(conflicts, func(found conflict) bool { return found.part != row.part && !keys[found.key].Local })
		if other >= 0 && run.plan.UpdatesKeys {
			return false, run.duplicate(conflicts[other])
		}
	default:
		return false, run.duplicate(conflicts[0])
	}
	for k, key := range keys {
		if key.Local || row.values[k] == nil || slices.ContainsFunc(conflicts, func(found conflict) bool { return found.key == k }) {
			continue
		}
		if _, err := run.ask(key.Node, xa.Write, key.TakeSQL(unique.Claim{Value: row.values[k], Part: row.part})); err != nil {
			return false, err
		}
	}
	return true, nil
}

// displace deletes a row that REPLACE conflicts with, unless its own sub-table will.
func (run *insertion) displace(found conflict) error {
	if found.part == run.rows[0].part {
		return nil
	}
	holder := &run.table().Parts[found.part]
	result, err := run.ask(holder.Node, xa.Write, "DELETE FROM "+holder.Quoted+" WHERE "+run.plan.Keys[found.key].Matching(run.rows[0].values[found.key]))
	if err == nil {
		run.OK.AffectedRows += result.OK.AffectedRows
		run.total.duplicates += result.OK.AffectedRows
	}
	return err
}

// duplicate is the server's error, or under IGNORE its warning.
func (run *insertion) duplicate(found conflict) error {
	name := run.plan.Keys[found.key].Name
	if !run.Dialect.MariaDB {
		name = run.table().Name + "." + name
	}
	message := fmt.Sprintf("Duplicate entry '%s' for key '%s'", run.rows[0].values[found.key].Text(), name)
	if !run.plan.Ignore {
		return wire.Errorf(mysql.ER_DUP_ENTRY, "%s", message)
	}
	run.total.duplicates++
	if run.OK.Warnings = max(run.OK.Warnings+1, run.OK.Warnings); len(run.Warnings) < maxWarnings {
		run.Warnings = append(run.Warnings, wire.Warning{Level: "Warning", Code: mysql.ER_DUP_ENTRY, Message: message})
	}
	return nil
}
