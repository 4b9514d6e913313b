package session

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/internal/wire"
)

// A listing is a result of text.
type listing struct {
	columns []string
	rows    [][]string
}

func (l *listing) add(cells ...string) { l.rows = append(l.rows, cells) }

func (s *Session) showConfiguration(subject string) error {
	var l listing
	switch subject {
	case "proxy":
		l = s.listSettings()
	case "node":
		l = listNodes(s.snapshot.Engine.Cluster.Status())
	case "schema":
		l = s.listTables()
	default:
		return plan.ErrAdminUsage
	}
	columns, rows := make([]wire.Column, len(l.columns)), make([][]wire.Cell, len(l.rows))
	for i, name := range l.columns {
		columns[i] = wire.TextColumn(name)
	}
	for i, row := range l.rows {
		for _, text := range row {
			rows[i] = append(rows[i], append([]byte{}, text...))
		}
	}
	return s.call.SendRows(&s.reply, columns, rows)
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

func (s *Session) listSettings() listing {
	cfg, l := s.snapshot.Config, listing{columns: []string{"Key", "Value"}}
	var users []string
	for _, user := range cfg.Users {
		users = append(users, user.Name)
	}
	l.rows = [][]string{
		{"file", cfg.Path}, {"serveListen", cfg.Listen}, {"workerProcesses", fmt.Sprint(cfg.Workers)}, {"maxConnections", fmt.Sprint(cfg.MaxConnections)},
		{"logPath", cfg.LogPath}, {"logLevel", strings.ToLower(cfg.LogLevel.String())}, {"logSql", onOff(cfg.LogSQL)}, {"slowLogTime", cfg.SlowLogTime.String()},
		{"idleTransactionTimeout", cfg.IdleTransactionTimeout.String()}, {"poolWaitTimeout", cfg.PoolWaitTimeout.String()}, {"drainTimeout", cfg.DrainTimeout.String()},
		{"maxMoveSize", fmt.Sprint(cfg.MaxMoveBytes>>20, " MB")}, {"maxStatementSize", fmt.Sprint(cfg.MaxStatementBytes>>20, " MB")},
		{"tlsCert", cfg.TLSCert}, {"webListen", cfg.WebListen}, {"readPolicy", cfg.ReadPolicy.String()}, {"autoReload", onOff(cfg.AutoReload)},
		{"users", strings.Join(users, ",")}, {"connections", fmt.Sprint(len(s.hub.all()))},
	}
	for v := range exec.HubVariables {
		l.add(v.String(), viewer{s}.HubVariable(v, true))
	}
	return l
}

// listNodes has a row for each node database on each server, and one for a server without any.
func listNodes(status backend.Status) listing {
	l := listing{columns: []string{
		"Node", "Name", "Address", "Type", "State", "Reason", "Version", "Weight", "Lag", "ResponseTime", "Database", "MaxConn", "OpenConn", "IdleConn", "Waiting",
	}}
	for _, server := range status.Servers {
		kind, weight, lag := "master", "", ""
		if server.Name != server.Primary {
			kind, weight, lag = "slave", fmt.Sprint(server.Weight), server.Lag.Round(time.Millisecond).String()
		}
		own := []string{
			server.Primary, server.Name, server.Address, kind, string(server.State), server.Reason, server.Version,
			weight, lag, server.ResponseTime.Round(time.Microsecond).String(),
		}
		before := len(l.rows)
		for _, pool := range status.Pools {
			if pool.Server == server.Name {
				l.add(slices.Concat(own, []string{pool.Node, fmt.Sprint(pool.Limit), fmt.Sprint(pool.Open), fmt.Sprint(pool.Idle), fmt.Sprint(pool.Waiting)})...)
			}
		}
		if len(l.rows) == before {
			l.add(append(own, "", "", "", "", "")...)
		}
	}
	return l
}

// listTables starts each schema with a row, named *, for its unsharded tables.
func (s *Session) listTables() listing {
	cfg, l := s.snapshot.Config, listing{columns: []string{"DB", "Table", "Type", "Key", "Rule", "Nodes", "SubTables"}}
	for _, schema := range s.snapshot.Engine.Catalog.Schemas {
		if schema.Home != nil {
			l.add(schema.Name, "*", "unsharded", "", "", schema.Home.Name, "")
		}
		for _, table := range schema.Tables {
			kind := "global"
			if i := slices.IndexFunc(cfg.Rules, func(r conf.Rule) bool { return r.Name == table.Config.Rule }); i >= 0 {
				kind = cfg.Rules[i].Type.String()
			}
			var nodes []string
			for _, part := range table.Parts {
				if !slices.Contains(nodes, part.Node.Name) {
					nodes = append(nodes, part.Node.Name)
				}
			}
			l.add(schema.Name, table.Name, kind, table.Config.RuleKey, table.Config.Rule, strings.Join(nodes, ","), fmt.Sprint(len(table.Parts)))
		}
	}
	return l
}
