package unique

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

const (
	listTable = conf.ReservedPrefix + "unique"
	// format is the first column of every row of the list, whatever else a later format changes.
	format      = 1
	listColumns = ` (
  format INT UNSIGNED NOT NULL,
  claims VARBINARY(256) NOT NULL PRIMARY KEY,
  logical_table VARBINARY(520) NOT NULL,
  created TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  filled BOOL NOT NULL DEFAULT 0
) ENGINE=InnoDB`
)

// A Registry knows the tables' keys, and keeps their claims' tables in step. It outlives reloads.
type Registry struct {
	log    *slog.Logger
	mu     sync.Mutex
	tables map[tableName]*entry
}

type tableName struct{ schema, table string }

type entry struct {
	mu sync.Mutex
	// table is of the latest catalog that has asked.
	table      *schema.Table
	definition *schema.Definition
	keys       []*Key

	// These are Maintain's own. They go by where claims and rows are, which a reload may leave as it is.
	tended   string
	progress map[string]*progress
}

// NewRegistry returns an empty one. Run Maintain beside it.
func NewRegistry(log *slog.Logger) *Registry {
	return &Registry{log: log, tables: map[tableName]*entry{}}
}

// Keys lists the table's unique keys, or returns nil if they are all local. Every write must ask
// first: claims that a write does not keep up are given up here, so that they are never trusted again.
func (r *Registry) Keys(ctx context.Context, table *schema.Table, d *schema.Definition) ([]*Key, error) {
	if table == nil || table.Rule == nil {
		return nil, nil
	}
	r.mu.Lock()
	name := tableName{table.Schema.Name, table.Name}
	e := r.tables[name]
	if e == nil {
		e = &entry{}
		r.tables[name] = e
	}
	r.mu.Unlock()

	e.mu.Lock()
	defer e.mu.Unlock()
	if e.table == table && e.definition == d {
		return e.keys, nil
	}
	keys, err := keysOf(table, d)
	if e.table != nil && table.Epoch() < e.table.Epoch() { // the statement will be planned again before it runs
		return keys, err
	}
	e.table, e.definition, e.keys = table, nil, nil
	if _, failure := reconcile(ctx, table, keys); failure != nil && keys != nil {
		return nil, failure
	} else if failure == nil && err == nil { // otherwise the next plan tries again
		e.definition, e.keys = d, keys
	}
	return keys, err
}

func (r *Registry) known() map[tableName]*entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.tables)
}

// Claims lists the tables that hold a table's claims.
func Claims(ctx context.Context, table *schema.Table) (claims []schema.Part, err error) {
	node := table.Keeper()
	rows, err := query(ctx, node, "SELECT claims FROM "+node.Table(listTable)+" WHERE logical_table = "+sqltext.QuoteBytes([]byte(ownerOf(table))))
	if wire.Code(err) == mysql.ER_NO_SUCH_TABLE {
		return nil, nil
	}
	for _, row := range rows {
		claims = append(claims, schema.Part{Node: node, Name: string(row[0]), Quoted: node.Table(string(row[0]))})
	}
	return claims, err
}

// reconcile makes the tables of claims that the keys need and drops the table's others. It returns
// the keys that every hub has had time to notice.
func reconcile(ctx context.Context, table *schema.Table, keys []*Key) (noticed []*Key, err error) {
	node, owner := table.Keeper(), sqltext.QuoteBytes([]byte(ownerOf(table)))
	list := node.Table(listTable)
	err = node.Server.Control(ctx, func(conn *backend.Conn) error {
		if err := conn.Meet(backend.Need{Settings: schema.LoadSettings.With("lock_wait_timeout", "2").With("explicit_defaults_for_timestamp", "1")}); err != nil {
			return err
		}
		listed, err := conn.Query(fmt.Sprintf("SELECT format, claims, filled, created < NOW(3) - INTERVAL %d MICROSECOND AND filled < 2 FROM %s WHERE logical_table = %s",
			noticeTime.Microseconds(), list, owner))
		if wire.Code(err) == mysql.ER_NO_SUCH_TABLE {
			listed = &backend.Result{}
		} else if err != nil {
			return err
		}
		missing := slices.DeleteFunc(slices.Clone(keys), func(k *Key) bool { return k.Local })
		for _, row := range listed.Rows {
			if string(row[0]) != fmt.Sprint(format) {
				return fmt.Errorf("%s has format %s, which this release of MyHub does not know", listTable, row[0])
			}
			i := slices.IndexFunc(keys, func(k *Key) bool { return !k.Local && k.claims == string(row[1]) })
			if i < 0 {
				if err := conn.Exec("DELETE FROM " + list + " WHERE claims = " + sqltext.QuoteBytes(row[1])); err != nil {
					return err
				}
				_ = conn.Exec("DROP TABLE IF EXISTS " + node.Table(string(row[1]))) // if it stays, it is filled again before use
				continue
			}
			missing = slices.DeleteFunc(missing, func(k *Key) bool { return k.claims == keys[i].claims })
			if keys[i].filled.Store(string(row[2]) == "1"); string(row[3]) == "1" {
				noticed = append(noticed, keys[i])
			}
		}
		for _, k := range missing {
			k.filled.Store(false)
			for _, sql := range []string{
				"CREATE TABLE IF NOT EXISTS " + list + listColumns, k.createSQL(),
				fmt.Sprintf("INSERT IGNORE INTO %s (format, claims, logical_table) VALUES (%d, %s, %s)", list, format, sqltext.QuoteBytes([]byte(k.claims)), owner),
			} {
				if err := conn.Exec(sql); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return noticed, err
}
