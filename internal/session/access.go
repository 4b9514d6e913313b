package session

import (
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/catalog"
	"myhub/internal/plan"
	"myhub/internal/wire"
)

// admit refuses a schema that is not the user's, without telling whether it exists.
func (s *Session) admit(schema string) error {
	if s.account.MayUse(schema) {
		return nil
	}
	return wire.Errorf(mysql.ER_DBACCESS_DENIED_ERROR, "Access denied for user '%s'@'%s' to database '%s'", s.User, s.Host, schema)
}

// permit is checked at every execution, since all users share the plans.
func (s *Session) permit(p *plan.Plan) error {
	for _, schema := range p.Schemas {
		if err := s.admit(schema.Name); err != nil {
			return err
		}
	}
	if p.Blacklisted {
		return s.refuseBlacklisted()
	}
	// A transaction from before the user became read-only would let any stored program write.
	if s.account.ReadOnly && (p.Writes || p.UsesTables && s.Tx != nil && !s.Tx.Options().ReadOnly) {
		return s.errReadOnly()
	}
	return refuseImported(p, s.hub.Importing)
}

func (s *Session) errReadOnly() error {
	return wire.Errorf(mysql.ER_OPTION_PREVENTS_STATEMENT, "User '%s' is read-only, so it cannot execute this statement", s.User)
}

func (s *Session) refuseBlacklisted() error {
	s.noteBlacklisted()
	return wire.Errorf(mysql.ER_OPTION_PREVENTS_STATEMENT, "The statement is on the hub's blacklist, so it cannot be executed")
}

func (s *Session) useSchema(database string) error {
	if catalog.IsInformationSchema(database) {
		s.Database = catalog.InformationSchema
		return nil
	}
	schema := s.snapshot.Engine.Catalog.Schema(database)
	if schema != nil {
		database = schema.Name
	}
	if err := s.admit(database); err != nil {
		return err
	}
	if schema == nil {
		return wire.Errorf(mysql.ER_BAD_DB_ERROR, "Unknown database '%s'", database)
	}
	if s.Database = database; s.Settings != nil {
		s.Settings = s.Settings.With(backend.DatabaseCollation, "")
	}
	return nil
}
