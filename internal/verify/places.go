package verify

import (
	"slices"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/unique"
	"myhub/internal/wire"
	"myhub/rules"
	"myhub/schema"
)

const (
	// nowhere is the number of a table that is no sub-table, and the home of a key that has none.
	nowhere = -1
	// streamPage is how many rows are judged at once where no key divides a table into pages.
	streamPage = 5000
)

// A holder is a physical table with rows of the logical one.
type holder struct {
	schema.Part
	number int
}

// A sighting is a row that a scan has come upon.
type sighting struct {
	// identity is nil if the table has none.
	identity unique.Value
	stored   wire.Cell
}

func (a *audit) storedSQL() string {
	return a.Definition.Placement.StoredSQL(sqltext.QuoteName(a.Definition.Columns[a.Definition.Key].Name))
}

func homeUnder(placement *rules.Placement, stored wire.Cell) int {
	key, legible := placement.FromStored(stored)
	if part, found := placement.Locate(key); legible && found {
		return part
	}
	return nowhere
}

func (a *audit) home(stored wire.Cell) int { return homeUnder(a.Definition.Placement, stored) }

func (a *audit) checkPlaces() error {
	byYears, err := a.placementByYears()
	if err != nil {
		return err
	}
	for i, part := range a.table.Parts {
		from := holder{part, i}
		err := a.scan(from, func(page []sighting) error {
			a.rows += int64(len(page))
			if byYears != nil && slices.ContainsFunc(page, func(s sighting) bool { return !a.liesBy(byYears, s, i) }) {
				byYears = nil
			}
			return a.judge(from, page, misplaced)
		})
		if err != nil {
			return err
		}
	}
	if byYears != nil && !a.rowsInPlace() && a.counts[moved] == 0 {
		a.add(yearPeriods, 1, "")
	}
	return a.checkNamesake()
}

// scan goes by pages where it can, so that no snapshot stays open for long.
func (a *audit) scan(from holder, take func([]sighting) error) error {
	if a.identity == nil {
		return a.stream(from, take)
	}
	var after unique.Value
	for {
		rows, more, err := a.identity.Page(a.ctx, a.identity.In(from.Part, a.storedSQL()), after)
		if err != nil {
			return err
		}
		page := make([]sighting, len(rows))
		for i, row := range rows {
			after = row[:len(row)-1]
			page[i] = sighting{after, row[len(row)-1]}
		}
		if err := take(page); err != nil || !more {
			return err
		}
	}
}

func (a *audit) stream(from holder, take func([]sighting) error) error {
	borrower, release := a.borrower()
	defer release()
	conn, err := borrower.BorrowSpare(from.Node.Server, backend.Need{Settings: schema.LoadSettings.With("net_write_timeout", "3600")})
	if err != nil {
		return err
	}
	defer borrower.Return(conn)
	if err := conn.Send(backend.Request{SQL: []byte("SELECT " + a.storedSQL() + " FROM " + from.Quoted)}); err != nil {
		return err
	}
	var page []sighting
	err = eachRow(conn, func(row []wire.Cell, _ int) (err error) {
		if page = append(page, sighting{stored: row[0]}); len(page) == streamPage {
			err, page = take(page), nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return take(page)
}

// judge reports or repairs the rows of a page that belong elsewhere.
func (a *audit) judge(from holder, page []sighting, as kind) error {
	a.progress("rows", len(page))
	var movable []sighting
	for _, s := range page {
		switch home := a.home(s.stored); {
		case home == nowhere:
			a.note(homeless, from, s, "")
		case home == from.number:
		case a.repair:
			movable = append(movable, s)
		default:
			a.note(as, from, s, ", and belongs in "+a.table.Parts[home].Label())
		}
	}
	return a.moveHome(from, movable)
}

func (a *audit) note(k kind, from holder, s sighting, remark string) {
	if !a.wantsExample(k) {
		a.add(k, 1, "")
		return
	}
	key, _ := a.Definition.Placement.FromStored(s.stored) // one that is illegible says so
	row := a.Definition.Columns[a.Definition.Key].Name + "=" + key.String()
	if s.identity != nil && slices.Contains(a.identity.Columns, a.Definition.Key) {
		row = a.describe(a.identity, s.identity)
	} else if s.identity != nil {
		row = a.describe(a.identity, s.identity) + ", " + row
	}
	a.add(k, 1, row+" is in "+from.Label()+remark)
}
