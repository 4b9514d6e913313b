package schema

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

const (
	disputesTable = conf.ReservedPrefix + "disputes"
	// disputesFormat is the first column of every row, whatever else a later format changes.
	disputesFormat  = 1
	disputesColumns = ` (
  format INT UNSIGNED NOT NULL,
  logical_table VARBINARY(520) NOT NULL PRIMARY KEY,
  cause BLOB NOT NULL
) ENGINE=InnoDB`

	// sampleRows are read from each end of a sub-table that the hub meets for the first time.
	sampleRows = 250
)

// A dispute keeps a table out of service, because the sub-tables that the hub found disagree with
// its rule. They get no records meanwhile, so that a mistaken rule can still be corrected.
type dispute struct {
	cause atomic.Pointer[string]
	// vouched is set once every row has been found in its place.
	vouched atomic.Bool
}

// A doubt is what one pass makes of the sub-tables that have no record.
type doubt struct {
	cause string
	// unsure marks a cause that is only a failure to look, and is not stored.
	unsure bool
	stored bool
}

// Dispute says why the table is out of service until it is verified, or is empty.
func (t *Table) Dispute() string {
	if cause := t.dispute.cause.Load(); cause != nil {
		return *cause
	}
	return ""
}

// disputeError keeps physical names from tenants.
func (t *Table) disputeError() error {
	return t.unusable(fmt.Sprintf("its sub-tables do not agree with its rule; the hub's operator must run `myhub verify %s`", t))
}

// Vouch says that all the table's rows are in their places, which ends a dispute about that.
func (t *Table) Vouch(ctx context.Context) {
	t.dispute.vouched.Store(true)
	defer t.dispute.vouched.Store(false)
	t.Schema.catalog.resume(ctx, func() bool { return t.Dispute() != "" })
}

// withholds reports whether a part must go without a record for now.
func (p *plan) withholds(part int) bool {
	return p.doubt.cause != "" && !p.existed[part] && p.site(part).holds(p.Parts[part].Name)
}

// examine takes a bounded look at what was there before the hub knew the table.
func (p *plan) examine(ctx context.Context) {
	if p.Rule == nil {
		return
	}
	cause, err := p.storedDispute(ctx)
	vouched := p.dispute.vouched.Load()
	if p.doubt.stored = cause != ""; err == nil && (cause == "" || vouched) {
		if cause = ""; !vouched {
			cause, err = p.sampleStrangers(ctx)
		}
		if cause == "" && err == nil && (len(p.old) == 0 || p.doubt.stored || p.Dispute() != "") {
			cause, err = p.findUnnamed(ctx)
		}
	}
	if p.doubt.cause = cause; err != nil {
		p.doubt.cause, p.doubt.unsure = fmt.Sprintf("its sub-tables could not be checked: %v", err), true
	}
}

func (p *plan) ask(ctx context.Context, s *site, sql string) (result *backend.Result, err error) {
	err = p.reach(s.server, func() error {
		return s.server.read(ctx, func(conn *backend.Conn) error {
			result, err = conn.Query(sql)
			return err
		})
	})
	return result, err
}

func (p *plan) keeperSite() *site { return p.sites[p.nodes[p.Keeper()]] }

func (p *plan) disputeKey() string { return sqltext.QuoteBytes([]byte(p.String())) }

func (p *plan) storedDispute(ctx context.Context) (cause string, err error) {
	s := p.keeperSite()
	if !s.holds(disputesTable) {
		return "", nil
	}
	result, err := p.ask(ctx, s, "SELECT format, cause FROM "+s.Table(disputesTable)+" WHERE logical_table = "+p.disputeKey())
	if err != nil || len(result.Rows) == 0 {
		return "", err
	}
	if format := wire.Number[int](result.Rows[0][0]); format > disputesFormat {
		return "", newerFormatError{table: disputesTable, format: format, known: disputesFormat}
	}
	return string(result.Rows[0][1]), nil
}

// sampleStrangers looks at the sub-tables that have no record, and at the table in which
// sgoby/myhub put the rows that fitted none of them.
func (p *plan) sampleStrangers(ctx context.Context) (cause string, err error) {
	strangers := slices.DeleteFunc(p.partsIn(present), func(part int) bool { return p.existed[part] })
	if len(strangers) == 0 || p.live == nil {
		return "", nil
	}
	d, err := p.define(p.live.definition)
	if err != nil {
		return "", err
	}
	causes, failures := make([]string, len(p.Parts)), make([]error, len(p.Parts))
	var filled atomic.Bool
	eachByServer(strangers, func(part int) *server { return p.node(part).server }, func(part int) {
		result, err := p.ask(ctx, p.site(part), sampleSQL(d, p.Parts[part].Quoted))
		for i := 0; err == nil && i < len(result.Rows) && causes[part] == ""; i++ {
			filled.Store(true)
			key, legible := d.Placement.FromStored(result.Rows[i][0])
			if home, found := d.Placement.Locate(key); !legible || !found || home != part {
				causes[part] = fmt.Sprintf("%s takes %s, but has a row whose %s is %s", p.place(part), p.Rule.PartSpan(part), p.Config.RuleKey, key)
			}
		}
		failures[part] = err
	})
	if cause = cmp.Or(causes...); cause != "" {
		return cause, nil
	}
	home := p.sites[p.nodes[p.Schema.Home]]
	if err = cmp.Or(failures...); err != nil || !filled.Load() || home == nil || !home.holds(p.Name) {
		return "", err
	}
	return p.causeIfFilled(ctx, home, p.Name, "has rows that are in no sub-table")
}

// sampleSQL reads both ends of the primary key, and of any index that starts with the rule key.
func sampleSQL(d *Definition, quoted string) string {
	from := "SELECT " + d.Placement.StoredSQL(sqltext.QuoteName(d.Columns[d.Key].Name)) + " FROM " + quoted
	ends := map[int]string{}
	for _, index := range d.Indexes {
		if first := index.Parts[0]; index.Plain && first.Prefix == 0 && (index.Primary || first.Column == d.Key) {
			ordered := fmt.Sprintf("%s ORDER BY %s", from, sqltext.QuoteName(d.Columns[first.Column].Name))
			ends[first.Column] = fmt.Sprintf("(%s LIMIT %d) UNION ALL (%[1]s DESC LIMIT %[2]d)", ordered, sampleRows)
		}
	}
	if len(ends) == 0 {
		return fmt.Sprintf("%s LIMIT %d", from, 2*sampleRows)
	}
	return strings.Join(slices.Sorted(maps.Values(ends)), " UNION ALL ")
}

// findUnnamed looks for a table that is named like a sub-table, though neither the rule nor a
// record knows it. A mistaken format or between would leave its rows unseen.
func (p *plan) findUnnamed(ctx context.Context) (cause string, err error) {
	seen := map[*site]bool{}
	for i, part := range p.Parts {
		s := p.site(i)
		if seen[s] || s.err != nil || !s.exists {
			continue
		}
		seen[s] = true
		prefix, stem := s.server.fold(p.Name+"_"), seriesOf(s.server.fold(part.Name)).stem
		for _, name := range slices.Sorted(maps.Keys(s.tables)) {
			_, recorded := p.ledger[place{location: s.location, name: name}]
			if series := seriesOf(name); series.digits == 0 || series.stem != prefix && series.stem != stem ||
				recorded || s.reserved[strings.ToLower(name)] || p.Rule.Expired(strings.TrimPrefix(name, prefix)) ||
				slices.ContainsFunc(s.own, func(r record) bool { return s.server.fold(r.name) == name }) {
				continue
			}
			if cause, err = p.causeIfFilled(ctx, s, name, "has rows, but the rule names no such sub-table; correct the rule, or rename that table"); cause != "" || err != nil {
				return cause, err
			}
		}
	}
	return "", nil
}

// causeIfFilled passes over a table that lacks the rule key, since that is some other table.
func (p *plan) causeIfFilled(ctx context.Context, s *site, name, complaint string) (string, error) {
	result, err := p.ask(ctx, s, "SELECT ISNULL("+sqltext.QuoteName(p.Config.RuleKey)+") FROM "+s.Table(name)+" LIMIT 1")
	switch {
	case isPassing(err):
		return "", err
	case err != nil || len(result.Rows) == 0:
		return "", nil
	}
	return fmt.Sprintf("%s %s", place{location: s.location, name: name}, complaint), nil
}

// publishDispute stores the pass's verdict, so that it outlasts a repair that stops halfway.
func (p *plan) publishDispute(ctx context.Context) {
	d, s := p.doubt, p.keeperSite()
	if p.refusal != nil || d.cause == "" && s.err != nil && p.Dispute() != "" { // the stored verdict is out of reach
		return
	}
	var statements []string
	if table := s.Table(disputesTable); d.cause == "" && d.stored {
		statements = []string{"DELETE FROM " + table + " WHERE logical_table = " + p.disputeKey()}
	} else if d.cause != "" && !d.unsure && (!d.stored || p.dispute.vouched.Load()) {
		statements = []string{
			"CREATE TABLE IF NOT EXISTS " + table + disputesColumns,
			fmt.Sprintf("REPLACE INTO %s VALUES (%d, %s, %s)", table, disputesFormat, p.disputeKey(), sqltext.QuoteBytes([]byte(d.cause))),
		}
	}
	if statements != nil {
		if err := p.write(ctx, s.server, func(conn *backend.Conn) error { return conn.Exec(statements...) }); err != nil {
			p.log.Error("cannot store the verdict on a table's sub-tables", "table", p.String(), "cause", err)
		}
	}
	if d.cause == p.Dispute() {
		return
	}
	if d.cause == "" {
		p.dispute.cause.Store(nil)
	} else {
		p.dispute.cause.Store(&d.cause)
		p.log.Error("a table is out of service until `myhub verify` finds its rows in place", "table", p.String(), "cause", d.cause)
	}
	p.changed()
}
