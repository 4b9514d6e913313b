package exec

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"myhub/idgen"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/unique"
	"myhub/internal/wire"
	"myhub/schema"
)

// Bounds on the rows that are written in one go.
const (
	writeRows  = 8000
	writeBytes = 1 << 20
)

// RowColumn numbers the rows of a copy that is written to, and PartColumn says where each came from.
const (
	RowColumn  = "_myhub_row"
	PartColumn = "_myhub_part"
)

// each streams the rows of one of the hub's own queries on the workspace.
func (w *workspace) each(sql string, take func(cells []wire.Cell) error) error {
	if err := w.Send(backend.Request{SQL: []byte(sql)}); err != nil {
		return err
	}
	columns, err := w.Next()
	if err != nil {
		return err
	}
	reader := rowReader{columns: columns}
	err = eachRow(w.Conn, func(row []byte) error {
		cells, err := reader.read(row)
		if err != nil {
			return err
		}
		return take(cells)
	})
	if err != nil || w.OK.Warnings == 0 {
		return err
	}
	warnings, err := w.Warnings()
	return cmp.Or(err, checkOverflow(warnings))
}

// storedRows inserts whole rows that a server has worked out in a temporary table.
type storedRows struct {
	*Call
	// target has no Rows. Its Head names the columns that are not generated, in order.
	target    *Insert
	transfers []schema.Transfer
	total     insertTotal
	// mode is the client's sql_mode, and strictly says that the rows are written under a strict one.
	mode     string
	strictly bool
	// ids are for the rows without one, and used counts those that are gone.
	ids  idgen.IDs
	used int

	rows   []placedRow
	values []InsertRow
	bytes  int
	text   []byte
	// blanks counts the queued ENUMs that have the empty error value.
	blanks int
}

func newStoredRows(c *Call, target *Insert, ignore bool) *storedRows {
	s := &storedRows{Call: c, target: target, mode: c.settings.Text("sql_mode")}
	s.strictly = !ignore && strings.Contains(s.mode, "STRICT_") && (target.Tail != nil || hasGenerated(target.Definition))
	for i := range target.Definition.Columns {
		s.transfers = append(s.transfers, target.Definition.Columns[i].Transfer())
	}
	return s
}

// selectList reads what add takes from a table with the given alias: each column, then the rule key.
func (s *storedRows) selectList(alias string) string {
	d := s.target.Definition
	list := make([]string, len(d.Columns), len(d.Columns)+1)
	for i := range d.Columns {
		list[i] = s.transfers[i].ReadOf(alias + "." + sqltext.QuoteName(d.Columns[i].Name))
	}
	if d.Placement == nil {
		return strings.Join(list, ",") + ",NULL"
	}
	return strings.Join(list, ",") + "," + d.Placement.StoredSQL(alias+"."+sqltext.QuoteName(d.Columns[d.Key].Name))
}

// asksForID reports whether a staged value of the AUTO_INCREMENT column does.
func (s *storedRows) asksForID(cell wire.Cell) bool {
	return cell == nil || len(bytes.Trim(cell, "0")) == 0 && !s.Dialect.Mode.Has(sqltext.NoAutoValueOnZero)
}

// partOf places a row that selectList read.
func (s *storedRows) partOf(cells []wire.Cell) (int, error) {
	d := s.target.Definition
	if d.Placement == nil {
		return 0, nil
	}
	key, known := d.Placement.FromStored(cells[len(d.Columns)])
	if d.Key == d.AutoIncrement {
		key, known = d.Placement.Stored(sqltext.Value{Kind: sqltext.Integer, Text: cells[d.Key]}, s.env)
	}
	part, placed := d.Placement.Locate(key)
	if !known || !placed {
		return 0, noSubTable(&s.scope.Tables[s.target.Unit.Tables[0]], d, "'"+string(cells[d.Key])+"'")
	}
	return part, nil
}

// add queues a row. With generate, it gets an id if it asks for one.
func (s *storedRows) add(cells []wire.Cell, generate bool) (err error) {
	d := s.target.Definition
	var row placedRow
	if id := d.AutoIncrement; generate && id >= 0 && s.asksForID(cells[id]) {
		if row.generated, cells[id] = true, nil; s.target.IDs != nil {
			row.id, s.used = strconv.FormatUint(s.ids.At(s.used), 10), s.used+1
			cells[id] = []byte(row.id)
		}
	}
	if row.part, err = s.partOf(cells); err != nil {
		return err
	}
	for _, key := range s.target.Keys {
		row.values = append(row.values, s.valueOf(key, cells, row.generated))
	}
	blanks := 0
	s.text = append(s.text[:0], '(')
	for i := range d.Columns {
		switch err := cmp.Or(s.transfers[i].Check(cells[i]), s.checkValue(&d.Columns[i], cells[i])); {
		case d.Columns[i].Generated:
			continue
		case err != nil:
			return err
		case s.target.Tail != nil: // that is the client's text, and needs the client's settings
			s.text = append(s.text, s.transfers[i].Literal(cells[i])...)
		default:
			s.text = s.transfers[i].AppendValue(s.text, cells[i])
		}
		if s.text = append(s.text, ','); isBlankEnum(&d.Columns[i], cells[i]) {
			blanks++
		}
	}
	s.text[len(s.text)-1] = ')'
	if err := s.makeRoom(len(s.text)); err != nil {
		return err
	}
	s.blanks += blanks
	s.rows, s.values = append(s.rows, row), append(s.values, InsertRow{SQL: sqltext.Text(string(s.text))})
	if s.bytes += len(s.text); s.bytes < writeBytes && len(s.rows) < writeRows {
		return nil
	}
	return s.flush()
}

// makeRoom sends the queued rows if the next would not fit a packet beside them.
func (s *storedRows) makeRoom(size int) error {
	const perColumn = 200 // for its name, or the table's
	if size < loadChunk {
		return nil
	}
	if size += perColumn * (len(s.transfers) + 2); s.target.Tail != nil {
		size += len(s.Statement.Text)
	}
	if slices.ContainsFunc(s.scope.Tables[s.target.Unit.Tables[0]].Parts, func(p schema.Part) bool { return !fitsPacket(p.Node.Server, size) }) {
		return errOversize
	}
	return s.flush()
}

func (s *storedRows) valueOf(key *unique.Key, cells []wire.Cell, generated bool) (value unique.Value) {
	if key.Local && s.target.OnDuplicate != Update || generated && s.target.skipsGenerated(key) {
		return nil
	}
	for _, column := range key.Columns {
		if cells[column] == nil {
			return nil
		}
		value = append(value, slices.Clone(cells[column]))
	}
	return value
}

func (s *storedRows) flush() error {
	if len(s.rows) == 0 {
		return nil
	}
	plan := *s.target
	plan.Rows = s.values
	run := &insertion{Call: s.Call, plan: &plan, rows: s.rows, total: &s.total, before: int(s.total.records)}
	s.rows, s.values, s.bytes = s.rows[:0], s.values[:0], 0
	run.group()
	defer s.dropBlankWarnings(len(s.Warnings))
	if plan.Tail != nil {
		return run.write()
	}
	return s.withOwnValues(run.write)
}

// prepareIDs moves the generator past the ids in a temporary table, and with generate takes one
// for each row that asks.
func (s *storedRows) prepareIDs(w *workspace, table string, generate bool) error {
	if s.target.IDs == nil {
		return nil
	}
	d := s.target.Definition
	var furthest uint64
	wanted := 0
	err := w.each("SELECT "+sqltext.QuoteName(d.Columns[d.AutoIncrement].Name)+" FROM "+table, func(cells []wire.Cell) error {
		if n, err := strconv.ParseUint(string(cells[0]), 10, 64); generate && s.asksForID(cells[0]) {
			wanted++
		} else if err == nil {
			furthest = s.target.IDKind.Further(furthest, n)
		}
		return nil
	})
	if err == nil && furthest > 0 {
		err = s.target.IDs.Observe(s.Borrower.Context(), furthest)
	}
	if err == nil && wanted > 0 {
		s.ids, err = s.nextIDs(s.target.IDs, wanted)
	}
	return err
}
