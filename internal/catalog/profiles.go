package catalog

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/wire"
)

// onlyStage is the one stage that the hub can tell of a statement.
const onlyStage = "executing"

var durationColumn = wire.Column{Name: []byte("Duration"), Type: mysql.MYSQL_TYPE_NEWDECIMAL, Charset: wire.BinaryCharset, Length: 11, Decimals: 6}

func profileRows(profiles []exec.Profile, columns []wire.Column) *backend.Result {
	result := &backend.Result{Columns: columns}
	for _, p := range profiles {
		result.Rows = append(result.Rows, record(columns, map[string]string{
			"QUERY_ID": strconv.Itoa(p.ID), "SEQ": "1", "STATE": onlyStage, "STATUS": onlyStage,
			"DURATION": fmt.Sprintf("%.6f", p.Duration.Seconds()), "QUERY": strings.ToValidUTF8(p.Statement, "?"),
		}))
	}
	return result
}

func profilingRows(r *Reader, columns []wire.Column) (*backend.Result, error) {
	return profileRows(r.Viewer.Profiles(), columns), nil
}

// Profiles is the Source of SHOW PROFILES.
func Profiles(r *Reader) (*backend.Result, error) {
	return profilingRows(r, []wire.Column{wire.CountColumn("Query_ID"), durationColumn, wire.TextColumn("Query")})
}

// Profile is the Source of SHOW PROFILE, for the statement with that id or else the last.
func Profile(id *exec.Operand) Source {
	return func(r *Reader) (*backend.Result, error) {
		var chosen []exec.Profile
		for _, p := range r.Viewer.Profiles() {
			if id == nil || wire.Number[uint64](r.Value(*id).Text) == uint64(p.ID) {
				chosen = []exec.Profile{p}
			}
		}
		return profileRows(chosen, []wire.Column{wire.TextColumn("Status"), durationColumn}), nil
	}
}
