// Package schema knows the logical schemas and tables of one configuration, and the physical tables
// behind them: it creates those, remembers their layout, and reads their live definitions.
package schema

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/rules"
)

type Catalog struct{ Schemas []*Schema }

type Schema struct {
	Name   string
	Home   *backend.Node
	Nodes  []*backend.Node
	Tables []*Table
}

type Table struct {
	Schema *Schema
	Name   string
	Config conf.Table
	Rule   *rules.Rule
	Parts  []Part
}

type Part struct {
	Node         *backend.Node
	Name, Quoted string
}

var errPending = errors.ErrUnsupported

func Load(string, time.Time) (*conf.Config, map[string]*rules.Rule, error) {
	return nil, nil, errPending
}
func NewCatalog(*conf.Config, map[string]*rules.Rule, *backend.Cluster, *slog.Logger) *Catalog {
	return &Catalog{}
}
func (c *Catalog) Provision(context.Context) error                       { return errPending }
func (c *Catalog) Maintain(context.Context)                              {}
func (c *Catalog) Schema(string) *Schema                                 { return nil }
func (c *Catalog) Version() uint64                                       { return 0 }
func (c *Catalog) Hidden(*backend.Node, string) bool                     { return true }
func (c *Catalog) Ready(context.Context, *backend.Node) error            { return errPending }
func (c *Catalog) Owner(_, _ []byte) *Table                              { return nil }
func (s *Schema) Table(string) *Table                                    { return nil }
func (s *Schema) Unsharded(context.Context, string) (*Definition, error) { return nil, errPending }
func (s *Schema) Changed()                                               {}
func (t *Table) Definition(context.Context) (*Definition, error)         { return nil, errPending }
func (t *Table) Missing(int) error                                       { return nil }
func ReadColumns(*backend.Conn, string) ([]Column, error)                { return nil, errPending }
