package exec

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// withOwnValues runs writes whose values are all the hub's literals.
func (s *storedRows) withOwnValues(work func() error) error {
	format := s.Format
	defer func() { s.Format = format }()
	s.Format = wire.Text
	return s.with(s.writeSettings(), work)
}

// writeSettings are the client's, changed so that values which a server has already checked are
// stored exactly as they are. Generated columns are yet to be worked out, as the client would have them.
func (s *storedRows) writeSettings() *backend.Settings {
	settings := s.settings.With("sql_safe_updates", "")
	for _, name := range []string{"character_set_client", "collation_connection"} {
		settings = settings.With(name, schema.LoadSettings.Get(name))
	}
	if !s.inClientZone() {
		settings = settings.With("time_zone", schema.LoadSettings.Get("time_zone"))
	}
	mode := schema.LoadSettings.Text("sql_mode")
	if s.strictly {
		if mode += ",STRICT_ALL_TABLES"; strings.Contains(s.mode, "ERROR_FOR_DIVISION_BY_ZERO") {
			mode += ",ERROR_FOR_DIVISION_BY_ZERO"
		}
	}
	return settings.With("sql_mode", sqltext.QuoteString(mode))
}

func hasGenerated(d *schema.Definition) bool {
	return slices.ContainsFunc(d.Columns, func(c schema.Column) bool { return c.Generated })
}

// inClientZone reports whether the rows are written under the client's time zone, and not UTC.
func (s *storedRows) inClientZone() bool {
	return s.target.Tail != nil || slices.ContainsFunc(s.target.Definition.Columns, func(c schema.Column) bool { return c.Class() == schema.Timestamp && c.Generates })
}

// checkZone refuses the rows of a temporary table if a TIMESTAMP would change on its way through the
// client's time zone, as it does in the hour that comes twice when the clocks go back.
func (s *storedRows) checkZone(w *workspace, table string) error {
	var tests []string
	for _, column := range s.target.Definition.Columns {
		if seconds := "UNIX_TIMESTAMP(" + sqltext.QuoteName(column.Name) + ")"; column.Class() == schema.Timestamp && !column.Generated {
			tests = append(tests, seconds+" > 0 AND "+seconds+" <> UNIX_TIMESTAMP(CONCAT(FROM_UNIXTIME("+seconds+")))")
		}
	}
	if tests == nil || !s.inClientZone() {
		return nil
	}
	if err := w.use(schema.LoadSettings.With("time_zone", s.settings.Get("time_zone"))); err != nil {
		return err
	}
	err := w.each("SELECT 1 FROM "+table+" WHERE "+strings.Join(tests, " OR ")+" LIMIT 1", func([]wire.Cell) error {
		return wire.Unsupported("this write across sub-tables of a TIMESTAMP in the hour that the clocks repeat", "set time_zone to an offset")
	})
	if err != nil {
		return err
	}
	return w.use(schema.LoadSettings)
}

// checkValue refuses a value that one server would copy unchecked, but that the settings of the
// write would not take as a literal.
func (s *storedRows) checkValue(column *schema.Column, value wire.Cell) error {
	const remedy = "use a sql_mode that admits it"
	switch {
	case s.target.Tail != nil && isOddDate(column, value) && !admitsDate(s.mode, value):
		return wire.Unsupported("this write across sub-tables of the date "+string(value), remedy)
	case s.target.Tail != nil && column.Class() == schema.JSON && schema.NeedsLoadSettings(value):
		return wire.Unsupported("this write across sub-tables of a TIMESTAMP or an invalid date inside JSON", "leave out ON DUPLICATE KEY UPDATE")
	case s.strictly && isBlankEnum(column, value):
		return wire.Unsupported("this write across sub-tables of an ENUM's empty error value", remedy)
	}
	return nil
}

func isBlankEnum(column *schema.Column, value wire.Cell) bool {
	return string(value) == "0" && column.Class() == schema.Enum
}

// dropBlankWarnings takes back those that storing the queued blanks gave. Any that was due came
// when the rows were worked out.
func (s *storedRows) dropBlankWarnings(from int) {
	s.OK.Warnings -= uint16(min(s.blanks, int(s.OK.Warnings)))
	for i := len(s.Warnings) - 1; i >= from && s.blanks > 0; i-- {
		if s.Warnings[i].Code == mysql.WARN_DATA_TRUNCATED {
			s.Warnings, s.blanks = slices.Delete(s.Warnings, i, i+1), s.blanks-1
		}
	}
	s.blanks = 0
}

// checkIgnored turns a failed CHECK into a refusal under IGNORE, where one server would skip the row.
// The temporary table has no checks, so the row has already been counted.
func checkIgnored(err error, ignore bool) error {
	if ignore && wire.FailsCheck(err) {
		return wire.Unsupported("IGNORE of a row that fails a CHECK, across sub-tables", "leave such rows out with WHERE")
	}
	return err
}
