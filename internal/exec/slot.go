package exec

import (
	"fmt"
	"strconv"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// The kinds of slot in a plan's templates.
const (
	// For the table with the slot's index: its qualified physical name, and each half of that.
	TableSlot uint8 = iota
	DatabaseSlot
	BareTableSlot
	// FactSlot is a Fact of the session.
	FactSlot
	KeyListSlot
	// DerivedSlot is one of Call.Derived.
	DerivedSlot
	// PartSlot is the number of the part that is being read.
	PartSlot
	// The rest are filled by the operator that owns the template.
	CopySlot
	IDSlot
	KeySlot
)

// A Fact is something that the hub knows of a session and its pooled connections do not.
type Fact int32

const (
	DatabaseFact Fact = iota
	UserFact
	CurrentUserFact
	ConnectionIDFact
	LastInsertIDFact
	RowCountFact
	FoundRowsFact
	AutocommitFact
	InTransactionFact
	WarningCountFact
	ErrorCountFact
	// AccountFact is the user's name alone.
	AccountFact
	// LockHoldersFact is the branches of a CASE that turns a server's connection ids into the hub's.
	LockHoldersFact
	// hubVariableFacts is the first of those that HubVariable.Fact gives.
	hubVariableFacts
)

// Fill implements sqltext.Filler.
func (c *Call) Fill(out *sqltext.Output, slot sqltext.Slot) {
	switch slot.Kind {
	case TableSlot, DatabaseSlot, BareTableSlot:
		out.SQL = append(out.SQL, c.physicalName(slot)...)
	case FactSlot:
		out.SQL = c.appendFact(out.SQL, Fact(slot.Index))
	case PartSlot:
		out.SQL = strconv.AppendInt(out.SQL, int64(c.part), 10)
	case DerivedSlot:
		c.fillDerived(out, int(slot.Index))
	case KeyListSlot:
		c.fillKeyList(out, int(slot.Index))
	default:
		c.local.Fill(out, slot)
	}
}

func (c *Call) physicalName(slot sqltext.Slot) string {
	table, part := &c.scope.Tables[slot.Index], c.bound[slot.Index]
	var database, name string
	switch {
	case part == nil || c.explaining && !c.Admin:
		database, name = table.Schema.Name, table.Name
	case slot.Kind == TableSlot:
		return part.Quoted
	default:
		database, name = part.Node.Database, part.Name
	}
	switch slot.Kind {
	case DatabaseSlot:
		return sqltext.QuoteName(database)
	case BareTableSlot:
		return sqltext.QuoteName(name)
	}
	return sqltext.QuoteName(database) + "." + sqltext.QuoteName(name)
}

// appendFact writes an expression of the type that the server's own function has. None is a bare
// literal, which ORDER BY would take for a position.
func (c *Call) appendFact(b []byte, fact Fact) []byte {
	const unsigned, signed = "(%d|0)", "COALESCE(%d,9223372036854775807)"
	text := func(s string) []byte { return fmt.Appendf(b, "CONCAT(_utf8mb4 %s)", sqltext.QuoteBytes([]byte(s))) }
	switch fact {
	case DatabaseFact:
		if c.Database == "" {
			return append(b, "CAST(NULL AS CHAR(64))"...)
		}
		return text(c.Database)
	case UserFact, CurrentUserFact:
		return text(c.User + "@" + c.Host)
	case ConnectionIDFact:
		return fmt.Appendf(b, unsigned, c.ConnectionID)
	case LastInsertIDFact:
		return fmt.Appendf(b, unsigned, c.LastInsertID)
	case RowCountFact:
		return fmt.Appendf(b, signed, c.RowCount)
	case FoundRowsFact:
		return fmt.Appendf(b, signed, c.FoundRows)
	case AutocommitFact:
		return fmt.Appendf(b, "COALESCE(%t,9223372036854775807)", c.Autocommit)
	case InTransactionFact:
		return fmt.Appendf(b, "(%t|0)", c.Tx != nil && (c.Autocommit || c.Tx.Started()))
	case AccountFact:
		return text(c.User)
	case LockHoldersFact:
		for onServer, onHub := range c.LockHolders {
			b = fmt.Appendf(b, "WHEN %d THEN %d ", onServer, onHub)
		}
		return append(b, "ELSE 4294967295"...) // a client of another hub
	case WarningCountFact:
		return fmt.Appendf(b, unsigned, c.WarningCount)
	case ErrorCountFact:
		return fmt.Appendf(b, unsigned, c.ErrorCount)
	default:
		return c.appendHubVariable(b, fact)
	}
}

// request renders a template into the call's own memory, which the next use overwrites.
func (c *Call) request(t sqltext.Template) backend.Request {
	return c.requestWatching(t, sqltext.Span{})
}

func (c *Call) requestWatching(t sqltext.Template, holes sqltext.Span) backend.Request {
	c.output = sqltext.Output{SQL: c.output.SQL[:0], Params: c.output.Params[:0], Watched: holes, Integers: c.integers[:0]}
	t.Render(&c.output, c.Statement, c)
	c.params, c.integers = c.appendParams(c.params[:0], c.output.Params), c.output.Integers
	c.output.Watched, c.output.Integers = sqltext.Span{}, nil // others write their own SQL there
	return backend.Request{SQL: c.output.SQL, Params: c.params, Format: c.Format, Integers: c.integers}
}

// ownRequest makes a request that keeps the output's memory.
func (c *Call) ownRequest(out sqltext.Output) backend.Request {
	return backend.Request{SQL: out.SQL, Params: c.appendParams(nil, out.Params), Format: c.Format, Integers: out.Integers}
}

func (c *Call) text(t sqltext.Template) string {
	var out sqltext.Output
	t.Render(&out, c.Statement, c)
	return string(out.SQL)
}

// appendParams has nothing to add for a statement that is only being prepared.
func (c *Call) appendParams(params []wire.Param, numbers []uint16) []wire.Param {
	for _, n := range numbers {
		if int(n) < len(c.Params) {
			params = append(params, c.Params[n])
		}
	}
	return params
}
