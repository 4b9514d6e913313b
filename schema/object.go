package schema

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

const (
	objectsTable = conf.ReservedPrefix + "objects"
	// objectsFormat is the first column of every row, whatever else a later format changes.
	objectsFormat = 1
)

const objectsColumns = ` (
  format INT UNSIGNED NOT NULL,
  logical_schema VARBINARY(256) NOT NULL,
  name VARBINARY(256) NOT NULL,
  revision BIGINT NOT NULL,
  state LONGBLOB NOT NULL,
  PRIMARY KEY (logical_schema, name)
) ENGINE=InnoDB`

// A View reads tables that no one server holds, so the hub keeps it. Other views are the servers' own.
type View struct {
	Name string `json:"name"`
	// Query is a SELECT that reads alike in every session. It names its tables with their schemas,
	// and its result has the view's columns.
	Query   string       `json:"query"`
	Columns []ViewColumn `json:"columns"`
}

// A ViewColumn is a column as it was when its view was made.
type ViewColumn struct {
	// Default is nil unless the column is a table's, with a literal for a default.
	Default   *string `json:"default,omitempty"`
	Name      string  `json:"name"`
	Type      string  `json:"type"`
	Collation string  `json:"collation,omitempty"`
	Nullable  bool    `json:"nullable"`
}

// Null is Nullable as SHOW COLUMNS prints it.
func (c ViewColumn) Null() string {
	if c.Nullable {
		return "YES"
	}
	return "NO"
}

// An object is what DDL has last made of a name. With no field set, it is as the configuration says.
type object struct {
	View *View `json:"view,omitempty"`
	// Dropped marks a sharded or global table between DROP TABLE and CREATE TABLE.
	Dropped  bool `json:"dropped,omitempty"`
	revision int64
}

func (s *Schema) objectKey(name string) string {
	if s.catalog.foldsNames() {
		return strings.ToLower(name)
	}
	return name
}

func (s *Schema) knownObjects() map[string]object {
	if known := s.objects.Load(); known != nil {
		return *known
	}
	return nil
}

// View returns a view that the hub keeps, and otherwise nil.
func (s *Schema) View(name string) *View { return s.knownObjects()[s.objectKey(name)].View }

// Views lists the views that the hub keeps, by name.
func (s *Schema) Views() (views []*View) {
	for _, o := range s.knownObjects() {
		if o.View != nil {
			views = append(views, o.View)
		}
	}
	slices.SortFunc(views, func(a, b *View) int { return strings.Compare(a.Name, b.Name) })
	return views
}

// PutView makes or replaces a view.
func (s *Schema) PutView(ctx context.Context, view *View) error {
	return s.storeObject(ctx, view.Name, object{View: view})
}

// DropView removes a view that the hub keeps.
func (s *Schema) DropView(ctx context.Context, name string) error {
	return s.storeObject(ctx, name, object{})
}

// Dropped reports whether DROP TABLE has removed the table, which clients then must not see.
func (t *Table) Dropped() bool { return t.dropped.Load() }

// ReadObjects learns at once what other hubs have stored.
func (s *Schema) ReadObjects(ctx context.Context) error {
	for _, keeper := range s.objectKeepers() {
		n := s.catalog.nodes[keeper]
		if err := n.server.read(ctx, func(conn *backend.Conn) error { return s.catalog.readObjects(conn, n) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Schema) objectKeepers() []*backend.Node {
	keepers := s.keepers()
	if s.Home != nil && !slices.Contains(keepers, s.Home) {
		keepers = append(keepers, s.Home)
	}
	return keepers
}

// storeObject counts once one keeper has it, because the highest revision wins wherever it is read.
func (s *Schema) storeObject(ctx context.Context, name string, o object) error {
	if err := s.ReadObjects(ctx); err != nil {
		return err
	}
	name = s.objectKey(name)
	o.revision = max(s.knownObjects()[name].revision+1, time.Now().UnixMicro())
	state, err := json.Marshal(o)
	if err != nil {
		return err
	}
	row := fmt.Sprintf(" VALUES (%d,%s,%s,%d,%s) ON DUPLICATE KEY UPDATE state = IF(VALUES(revision) > revision, VALUES(state), state), revision = GREATEST(VALUES(revision), revision)",
		objectsFormat, sqltext.QuoteString(s.Name), sqltext.QuoteString(name), o.revision, sqltext.QuoteBytes(state))
	for i, keeper := range s.objectKeepers() {
		table := keeper.Table(objectsTable)
		err := s.catalog.nodes[keeper].server.write(context.WithoutCancel(ctx), func(conn *backend.Conn) error {
			return conn.Exec("CREATE TABLE IF NOT EXISTS "+table+objectsColumns, "INSERT INTO "+table+row)
		})
		if err != nil && i == 0 {
			return err
		} else if err != nil {
			s.catalog.log.Error("cannot store a spare record of DDL", "node", keeper.Name, "cause", err)
		}
	}
	s.learn(name, o)
	return nil
}

func (c *Catalog) readObjects(conn *backend.Conn, n *node) error {
	result, err := conn.Query("SELECT * FROM " + n.Table(objectsTable))
	if isAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	for _, row := range result.Rows {
		var o object
		if format := wire.Number[int](row[0]); format > objectsFormat {
			return newerFormatError{table: objectsTable, format: format, known: objectsFormat}
		} else if len(row) < 5 || json.Unmarshal(row[4], &o) != nil {
			return fmt.Errorf("its table %s was not made by a hub", objectsTable)
		}
		o.revision = wire.Number[int64](row[3])
		if s := c.byName.exact[string(row[1])]; s != nil {
			s.learn(string(row[2]), o)
		}
	}
	return nil
}

func (s *Schema) learn(name string, o object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.knownObjects()
	if o.revision <= known[name].revision {
		return
	}
	next := map[string]object{}
	maps.Copy(next, known)
	next[name] = o
	s.objects.Store(&next)
	if t := s.Table(name); t != nil {
		t.renew(o.Dropped)
	}
	s.catalog.changed()
}

// renew forgets what was known of a table that has been dropped or made again.
func (t *Table) renew(dropped bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropped.Store(dropped)
	if t.placement = ""; !t.refused {
		t.answer.Store(nil)
	}
	for i := range t.faults {
		t.faults[i].Store(nil)
	}
}
