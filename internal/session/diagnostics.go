package session

import (
	"errors"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// succeeded keeps what later statements can ask about this one.
func (s *Session) succeeded(p *plan.Plan) {
	if s.display(p); p.Defines {
		s.snapshot.Engine.Fence()
	}
	if s.RowCount = int64(s.call.OK.AffectedRows); s.reply.hasRows {
		s.RowCount = -1
	}
	switch p.Control.(type) {
	case plan.ShowWarnings, plan.GetDiagnostics:
		return
	}
	if _, counted := s.call.Assigned[exec.FoundRowsVariable]; s.reply.hasRows && !counted {
		if s.FoundRows = s.reply.rows; s.FoundRows > 0 {
			s.FoundRows += s.call.Skipped
		}
	}
	// MariaDB keeps the last warnings through statements that use no table.
	if p.UsesTables || !s.Dialect.MariaDB || s.call.OK.Warnings > 0 {
		s.warnings, s.WarningCount, s.ErrorCount = s.call.Warnings, uint64(s.call.OK.Warnings), 0
	}
}

// failed is succeeded for an error, which it returns.
func (s *Session) failed(err error) error {
	if !errors.Is(err, errQuit) {
		failure := wire.AsError(err)
		s.splitting.last = routing{}
		s.warnings = []wire.Warning{{Level: "Error", Code: failure.Code, Message: failure.Message}}
		s.RowCount, s.WarningCount, s.ErrorCount = -1, 1, 1
	}
	return err
}

var warningColumns = []wire.Column{
	wire.TextColumn("Level"),
	{Name: []byte("Code"), Type: mysql.MYSQL_TYPE_LONG, Charset: wire.BinaryCharset, Length: 4, Flags: mysql.NOT_NULL_FLAG | mysql.UNSIGNED_FLAG | mysql.BINARY_FLAG},
	wire.TextColumn("Message"),
}

func (s *Session) showWarnings(show plan.ShowWarnings) error {
	if show.Count {
		name, count := "@@session.warning_count", s.WarningCount
		if show.OnlyErrors {
			name, count = "@@session.error_count", s.ErrorCount
		}
		return s.call.SendRows(&s.reply, []wire.Column{wire.CountColumn(name)}, [][]wire.Cell{{strconv.AppendUint(nil, count, 10)}})
	}
	var rows [][]wire.Cell
	for _, w := range s.warnings {
		if !show.OnlyErrors || w.Level == "Error" {
			rows = append(rows, []wire.Cell{[]byte(w.Level), strconv.AppendUint(nil, uint64(w.Code), 10), []byte(w.Message)})
		}
	}
	rows, err := s.call.Limited(rows, show.Limit)
	if err != nil {
		return err
	}
	return s.call.SendRows(&s.reply, warningColumns, rows)
}

func (s *Session) getDiagnostics(get plan.GetDiagnostics) error {
	values := map[string]string{"NUMBER": strconv.Itoa(len(s.warnings)), "ROW_COUNT": strconv.FormatInt(s.RowCount, 10)}
	if get.Condition != nil {
		text, err := s.valueOf(s.selecting(get.Condition))
		if err != nil {
			return err
		}
		n := wire.Number[int](text)
		if n < 1 || n > len(s.warnings) { // the statement succeeds, and adds a condition
			s.warnings = append(s.warnings[:min(len(s.warnings), 1024)], wire.Warning{Level: "Error", Code: mysql.ER_DA_INVALID_CONDITION_NUMBER, Message: "Invalid condition number"})
			s.WarningCount, s.ErrorCount, s.call.OK.Warnings = s.WarningCount+1, s.ErrorCount+1, 1
			return nil
		}
		w := s.warnings[n-1]
		values["MYSQL_ERRNO"], values["MESSAGE_TEXT"] = strconv.Itoa(int(w.Code)), sqltext.QuoteString(w.Message)
		values["RETURNED_SQLSTATE"] = sqltext.QuoteString(mysql.NewError(w.Code, "").State)
	}
	settings := s.Settings
	for _, item := range get.Items {
		settings = settings.With(item.Variable, values[item.Name])
	}
	return s.configure(settings)
}
