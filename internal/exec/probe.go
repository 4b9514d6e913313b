package exec

import (
	"fmt"
	"sync"

	"myhub/internal/sqltext"
	"myhub/schema"
)

// A memo keeps a few results that take a server to work out.
type memo[T any] struct {
	mu     sync.RWMutex
	values map[string]T
}

func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	const most = 16
	m.mu.RLock()
	value, known := m.values[key]
	m.mu.RUnlock()
	if known {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		m.set(key, value, most)
	}
	return value, err
}

func (m *memo[T]) set(key string, value T, most int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil || len(m.values) >= most {
		m.values = map[string]T{}
	}
	m.values[key] = value
}

// typeIdentity differs wherever the kinds of a statement's expressions can.
func (c *Call) typeIdentity() string {
	identity := c.Settings.Key()
	for i := range c.Params {
		if p := &c.Params[i]; p.Value == nil {
			identity += ",N"
		} else {
			identity += string([]byte{',', p.Type})
		}
	}
	return identity
}

// probeTypes asks a server what type each expression has over the unit's tables. The hub infers none.
func (c *Call) probeTypes(unit Unit, from sqltext.Template, expressions []sqltext.Template) ([]schema.Column, error) {
	const name = "_myhub_probe"
	node := c.bindFirst(unit, c.targets(unit))
	settings := withoutModes(c.Settings, "ONLY_FULL_GROUP_BY", "STRICT_TRANS_TABLES", "STRICT_ALL_TABLES", "NO_ZERO_DATE", "NO_ZERO_IN_DATE").
		With(ReadOnlyVariable(c.Dialect.MariaDB), "").With("lock_wait_timeout", "10").With("sql_select_limit", "")
	w, err := c.openWorkspace(node, settings)
	if err != nil {
		return nil, err
	}
	defer w.close()
	fields := make([]sqltext.Template, len(expressions))
	for i, expression := range expressions {
		fields[i] = sqltext.Join(expression, sqltext.Text(fmt.Sprint(" AS c", i)))
	}
	create := sqltext.Join(sqltext.Text(w.create(name)), sqltext.Format("SELECT %s %s WHERE 0 LIMIT 0", sqltext.List(",", fields), from))
	if err := w.run(c.request(create)); err != nil {
		return nil, err
	}
	if err := w.use(schema.LoadSettings); err != nil {
		return nil, err
	}
	return schema.ReadColumns(w.Conn, node.Table(name))
}
