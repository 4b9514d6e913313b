package exec

import "slices"

// A HubVariable is a system variable that only the hub has.
type HubVariable uint8

const (
	ReadOnlyTransactionsVariable HubVariable = iota
	DisplayVariable
	PolicyVariable
	HubVariables // their number
)

var hubVariableNames = []string{
	ReadOnlyTransactionsVariable: "enable_read_write_splitting_for_read_only_txn",
	DisplayVariable:              "enable_display_sql_execution_vttablets",
	PolicyVariable:               "read_write_splitting_policy",
}

func (v HubVariable) String() string { return hubVariableNames[v] }

// HubVariableNamed takes a name in lower case.
func HubVariableNamed(name string) (v HubVariable, found bool) {
	i := slices.Index(hubVariableNames, name)
	return HubVariable(max(i, 0)), i >= 0
}

// Fact is the slot that reads the variable.
func (v HubVariable) Fact(global bool) Fact {
	if global {
		v += HubVariables
	}
	return hubVariableFacts + Fact(v)
}

func (c *Call) appendHubVariable(b []byte, fact Fact) []byte {
	n := HubVariable(fact - hubVariableFacts)
	switch value := c.Viewer.HubVariable(n%HubVariables, n >= HubVariables); value {
	case "ON":
		return append(b, "COALESCE(1,9223372036854775807)"...)
	case "OFF":
		return append(b, "COALESCE(0,9223372036854775807)"...)
	default:
		return append(append(append(b, "CONCAT('"...), value...), "')"...)
	}
}
