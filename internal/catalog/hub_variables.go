package catalog

import (
	"bytes"
	"slices"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/wire"
)

// WithHubVariables adds the variables that only the hub has to a server's SHOW VARIABLES.
func WithHubVariables(source Source, global bool) Source {
	return func(r *Reader) (*backend.Result, error) {
		result, err := source(r)
		if err != nil {
			return nil, err
		}
		for v := range exec.HubVariables {
			row := []wire.Cell{[]byte(v.String()), []byte(r.Viewer.HubVariable(v, global))}
			at, _ := slices.BinarySearchFunc(result.Rows, row, func(a, b []wire.Cell) int { return bytes.Compare(a[0], b[0]) })
			result.Rows = slices.Insert(result.Rows, at, row)
		}
		return result, nil
	}
}
