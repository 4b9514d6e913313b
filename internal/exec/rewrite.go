package exec

import (
	"myhub/internal/backend"
	"myhub/schema"
)

// Rewrite runs an UPDATE or DELETE that no sub-table can decide alone. The rows that it may change
// are locked and copied, a server runs the statement on the copies, and the difference is written
// back by key.
type Rewrite struct {
	Finish  *Finish
	Targets []RewriteTarget
	Ignore  bool
}

// A RewriteTarget is a table that the statement changes.
type RewriteTarget struct {
	// Copy has all its columns, then RowColumn and PartColumn.
	Copy int
	// Insert puts whole rows into it.
	Insert *Insert
}

// Run implements Operator.
func (r *Rewrite) Run(c *Call, _ Sink) error {
	if r.Finish.CallsStored {
		return errStoredInWrite
	}
	return c.atomically(func() error {
		return r.Finish.staged(c, true, func(f *Finish, w *workspace) error {
			if err := r.keepOriginals(w); err != nil {
				return err
			}
			if err := c.runStaged(f, w); err != nil {
				return err
			}
			outcome := c.OK
			outcome.Info, c.OK.Info = c.OK.Info, nil
			for _, target := range r.Targets {
				if err := newDifference(c, w, target, r.Ignore).apply(); err != nil {
					return checkIgnored(err, r.Ignore)
				}
			}
			c.OK = outcome
			c.recountInfo()
			return nil
		})
	})
}

func originalTable(copyIndex int) string { return CopyTable(copyIndex) + "_before" }

func (r *Rewrite) keepOriginals(w *workspace) error {
	err := w.use(schema.LoadSettings)
	for _, target := range r.Targets {
		changed, columns := w.node.Table(CopyTable(target.Copy)), r.Finish.Copies[target.Copy].columnList()
		for _, sql := range []string{
			w.create(originalTable(target.Copy)) + "LIKE " + changed,
			"INSERT INTO " + w.node.Table(originalTable(target.Copy)) + " (" + columns + ") SELECT " + columns + " FROM " + changed,
		} {
			if err == nil {
				err = w.run(backend.Request{SQL: []byte(sql)})
			}
		}
	}
	return err
}

// Explain implements Operator.
func (r *Rewrite) Explain(c *Call) Step {
	return Step{Operator: "Rewrite", Where: "the parts of the changed rows", Inputs: []Step{r.Finish.Explain(c)}}
}
