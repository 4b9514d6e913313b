package schema

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"myhub/blacklist"
	"myhub/conf"
	"myhub/internal/sqltext"
	"myhub/rules"
)

// Until a server is reached, a statement may be meant for either kind.
var (
	someMySQL   = sqltext.Dialect{Version: 80400}
	someMariaDB = sqltext.Dialect{Version: 101100, MariaDB: true}
)

// Loaded is a configuration with what is compiled from it.
type Loaded struct {
	Config    *conf.Config
	Rules     map[string]*rules.Rule
	Blacklist *blacklist.Lists
}

// Load reads a configuration and checks all that needs no server. The error lists every fault, one a line.
func Load(path string, now time.Time) (*Loaded, error) {
	cfg, loadErr := conf.Load(path)
	if cfg == nil {
		return nil, loadErr
	}
	compiled, compileErr := rules.Compile(cfg.Rules, now)
	lists, blacklistErr := blacklist.Compile(cfg)
	faults := []error{loadErr, compileErr, blacklistErr, rules.CheckTables(cfg.Schemas, compiled)}
	for _, schema := range cfg.Schemas {
		for _, table := range schema.Tables {
			faults = append(faults, checkCreateSQL(schema, table))
		}
	}
	if err := inFileOrder(faults); err != nil {
		return nil, err
	}
	return &Loaded{cfg, compiled, lists}, nil
}

func checkCreateSQL(schema conf.Schema, table conf.Table) error {
	if table.CreateSQL == "" || !table.Global && table.RuleKey == "" { // conf reports the latter
		return nil
	}
	_, err := parseCreateSQL(schema, table, someMySQL)
	if err != nil {
		_, err = parseCreateSQL(schema, table, someMariaDB)
	}
	return tableFault(table, err)
}

func tableFault(table conf.Table, cause error) error {
	if cause == nil {
		return nil
	}
	return table.Errorf("table %q: %w", table.Name, cause)
}

func inFileOrder(faults []error) error {
	line := func(err error) int {
		if fault, ok := errors.AsType[*conf.Error](err); ok {
			return fault.Line
		}
		return 0
	}
	faults = flatten(faults)
	slices.SortStableFunc(faults, func(a, b error) int { return cmp.Compare(line(a), line(b)) })
	return errors.Join(faults...)
}

func flatten(faults []error) (flat []error) {
	for _, fault := range faults {
		if joined, ok := fault.(interface{ Unwrap() []error }); ok {
			flat = append(flat, flatten(joined.Unwrap())...)
		} else if fault != nil {
			flat = append(flat, fault)
		}
	}
	return flat
}
