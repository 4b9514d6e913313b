package plan

import (
	"slices"

	"myhub/internal/exec"
	"myhub/internal/syntax"
)

// hint recognises a statement on one table that names a row by a unique key without the rule key.
func (q *query) hint() *exec.Hint {
	if len(q.blocks) != 1 || len(q.scope.Tables) != 1 || len(q.sources) != 1 || !q.sharded(q.sources[0]) || len(q.scope.Assigns) > 0 || q.setsInsertID {
		return nil
	}
	b, s := q.blocks[0], q.sources[0]
	if b.All != q.span || q.grouped(b) || b.Has(syntax.Having) {
		return nil // it may have a row to show though the sub-table has none
	}
	operands := map[int]exec.Operand{}
	for column, test := range q.keyTests(b, 1) {
		operands[column] = test.values[0]
	}
	lacks := func(column int) bool { _, given := operands[column]; return !given }
	if len(operands) == 0 || !lacks(s.definition.Key) && s.definition.Placement.GroupsEqualValues() {
		return nil
	}
	keys, _ := q.uniqueKeys(s) // a read does without
	for _, key := range keys {
		if !key.Local && !slices.ContainsFunc(key.Columns, lacks) {
			return &exec.Hint{Key: key, Definition: s.definition, Operands: operands}
		}
	}
	return nil
}
