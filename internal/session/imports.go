package session

import (
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/plan"
	"myhub/internal/wire"
)

// refuseImported keeps clients' rows out of a table that an import would overwrite. DDL passes, since
// the table may have to follow a change of the source.
func refuseImported(p *plan.Plan, importing func(schema, table string) bool) error {
	if !p.Writes || p.Defines || importing == nil {
		return nil
	}
	for _, use := range p.Tables {
		if use.Write && importing(use.Schema, use.Name) {
			return wire.Errorf(mysql.ER_OPTION_PREVENTS_STATEMENT, "Table '%s.%s' is being imported, so it is read-only until the import is finished", use.Schema, use.Name)
		}
	}
	return nil
}
