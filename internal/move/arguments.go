package move

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/control"
)

// parseTable reads SCHEMA.TABLE, and spells it as the configuration does.
func (m *Manager) parseTable(text string) (schema, table string, err error) {
	schema, table, _ = strings.Cut(text, ".")
	if schema == "" || table == "" {
		return "", "", fmt.Errorf("write the table as SCHEMA.TABLE, not %q", text)
	}
	if s := m.current().Engine.Catalog.Schema(schema); s != nil {
		if schema = s.Name; s.Table(table) != nil {
			table = s.Table(table).Name
		}
	}
	return schema, table, nil
}

// parseSource allows dots in the names of the host and the table.
func parseSource(cluster *backend.Cluster, text string) (detail importDetail, err error) {
	var hosts []string
	for _, server := range cluster.Servers {
		if hosts = append(hosts, server.Name); strings.HasPrefix(text, server.Name+".") && len(server.Name) > len(detail.Host) {
			detail.Host = server.Name
		}
	}
	detail.Database, detail.Table, _ = strings.Cut(strings.TrimPrefix(text, detail.Host+"."), ".")
	if detail.Host == "" || detail.Database == "" || detail.Table == "" {
		return detail, fmt.Errorf("write the source as HOST.DATABASE.TABLE, not %q; HOST is one of the configuration's: %s", text, strings.Join(hosts, ", "))
	}
	return detail, nil
}

func optionsOf(request control.Request) (o Options, err error) {
	if o.Rate, err = strconv.Atoi(cmp.Or(request.Options["rate"], "0")); err == nil {
		o.Workers, err = strconv.Atoi(cmp.Or(request.Options["workers"], "0"))
	}
	if err == nil && (o.Rate < 0 || o.Workers < 0 || o.Workers > maxWorkers) {
		err = fmt.Errorf("the rate must not be negative, and there can be 1 to %d workers", maxWorkers)
	}
	return o, err
}
