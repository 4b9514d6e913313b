package session

import (
	"regexp"
	"slices"

	"myhub/internal/backend"
	"myhub/internal/logs"
	"myhub/internal/plan"
	"myhub/internal/wire"
	"myhub/schema"
)

var insertVerb = regexp.MustCompile(`^ ?(?i:INSERT|REPLACE)\b`)

// mayStoreSecret is true for an INSERT, which need not name its columns, into a table that has one for passwords.
func (s *Session) mayStoreSecret(p *plan.Plan, err error) bool {
	if p == nil || !p.Writes || !insertVerb.MatchString(p.Outline) {
		return false
	}
	if backend.IsUnreachable(err) { // the columns are not worth a second wait
		return true
	}
	for _, definition := range s.request.Temporaries { // a plan does not list these
		if hasSecretColumn(definition) {
			return true
		}
	}
	return slices.ContainsFunc(p.Tables, func(use plan.TableUse) bool {
		definition, err := s.definitionOf(use)
		return err != nil || hasSecretColumn(definition)
	})
}

func hasSecretColumn(definition *schema.Definition) bool {
	return slices.ContainsFunc(definition.Columns, func(c schema.Column) bool { return logs.NamesSecret(c.Name) })
}

// definitionOf seldom has to ask a server.
func (s *Session) definitionOf(use plan.TableUse) (*schema.Definition, error) {
	ctx, home := s.Borrower.Context(), s.snapshot.Engine.Catalog.Schema(use.Schema)
	switch {
	case home == nil:
		return nil, wire.NoSuchTable(use.Schema, use.Name)
	case home.Table(use.Name) != nil:
		return home.Table(use.Name).Definition(ctx)
	}
	return home.Unsharded(ctx, use.Name)
}
