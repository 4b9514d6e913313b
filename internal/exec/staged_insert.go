package exec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
	"myhub/schema"
)

// StagedInsert has a server run an INSERT or LOAD DATA into a temporary table, where it converts
// and checks the values as it would for the table itself, and then routes the stored rows.
type StagedInsert struct {
	// Finish fills its Staging table.
	Finish *Finish
	Target *Insert
	// WithInfo is false for an INSERT of one row of values, which reports no counts as text.
	WithInfo bool
	// Loads is true for LOAD DATA LOCAL.
	Loads bool
	// IntoGenerated is true if a SELECT gives values to a generated column. Only a lenient MariaDB allows that.
	IntoGenerated bool
}

// Run implements Operator.
func (s *StagedInsert) Run(c *Call, _ Sink) error {
	if s.Finish.CallsStored {
		return errStoredInWrite
	}
	rows := newStoredRows(c, s.Target, s.Target.Ignore)
	if s.IntoGenerated && (rows.strictly || !c.Dialect.MariaDB) {
		return wire.Unsupported("INSERT ... SELECT into a generated column", "list the other columns")
	}
	var staged []uint64
	err := c.atomically(func() error {
		return s.Finish.staged(c, true, func(f *Finish, w *workspace) error {
			if err := c.runStaged(f, w); err != nil {
				return err
			}
			staged, c.OK = infoNumbers(c.OK.Info), wire.OK{Warnings: c.OK.Warnings}
			return checkIgnored(rows.insertAll(w), s.Target.Ignore)
		})
	})
	if err != nil {
		return err
	}
	if rows.total.report(c, s.WithInfo); s.Loads && len(staged) == 4 {
		deleted, skipped := uint64(0), rows.total.duplicates
		if s.Target.OnDuplicate == Replace {
			deleted, skipped = skipped, 0
		}
		c.OK.Info = fmt.Appendf(nil, "Records: %d  Deleted: %d  Skipped: %d  Warnings: %d", staged[0], deleted, staged[2]+skipped, c.OK.Warnings)
	}
	return nil
}

var errStoredInWrite = wire.Unsupported("a stored function in a write that spans sub-tables", "call it first, and write its result")

var badValues = []uint16{
	mysql.ER_TRUNCATED_WRONG_VALUE, mysql.ER_TRUNCATED_WRONG_VALUE_FOR_FIELD, mysql.ER_DIVISION_BY_ZERO,
	mysql.ER_WRONG_VALUE_FOR_TYPE, mysql.ER_DATETIME_FUNCTION_OVERFLOW,
}

// runStaged runs the client's write on the temporary tables, and leaves the workspace ready for
// the hub to read them.
func (c *Call) runStaged(f *Finish, w *workspace) error {
	// The copies were read by SELECT, which only warns where the write itself would fail.
	if f.Strict && strings.Contains(c.Settings.Text("sql_mode"), "STRICT_") {
		for _, warning := range c.Warnings {
			if warning.Level == "Warning" && slices.Contains(badValues, warning.Code) {
				return wire.Errorf(warning.Code, "%s", warning.Message)
			}
		}
	}
	settings := c.settings
	if f.Buffers {
		settings = settings.With("sql_buffer_result", "1")
	}
	if err := w.Meet(backend.Need{Settings: settings, Database: w.node.Database}); err != nil {
		return err
	}
	f.bindFinal(c)
	switch err := f.relay(c, w, Discard{}); {
	case wire.Code(err) == mysql.ER_UPDATE_WITHOUT_KEY_IN_SAFE_MODE && len(f.Copies) > 1: // the tables themselves may have had a safe plan
		return wire.Unsupported("this write that joins across sub-tables under sql_safe_updates", "SET sql_safe_updates = 0")
	case err != nil:
		return err
	}
	return w.use(schema.LoadSettings)
}

func (s *storedRows) insertAll(w *workspace) error {
	table := w.node.Table(StagingTable)
	if err := s.checkZone(w, table); err != nil {
		return err
	}
	if err := s.prepareIDs(w, table, true); err != nil {
		return err
	}
	err := w.each("SELECT "+s.selectList("t")+" FROM "+table+" t ORDER BY "+RowColumn, func(cells []wire.Cell) error { return s.add(cells, true) })
	if err != nil {
		return err
	}
	return s.flush()
}

// Explain implements Operator.
func (s *StagedInsert) Explain(c *Call) Step {
	return Step{Operator: "Insert", Where: "the parts of the staged rows", Inputs: []Step{s.Finish.Explain(c)}}
}
