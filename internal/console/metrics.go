package console

import (
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"myhub/internal/backend"
	"myhub/internal/meter"
)

func (c *Console) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{c}, collectors.NewGoCollector(), collectors.NewBuildInfoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// A collector makes the metrics from the State, at each scrape.
type collector struct{ *Console }

// Describe is silent, since the series come and go with the configuration.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	s, e := c.State(), emitter{out: out}
	e.statements(&s)
	e.clients(&s)
	e.servers(&s)
	e.upkeep(&s)
}

// An emitter sends metrics that share their labels.
type emitter struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (e emitter) with(labels prometheus.Labels) emitter { return emitter{e.out, labels} }

func (e emitter) describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("myhub_"+name, help, nil, e.labels)
}

func (e emitter) send(metric prometheus.Metric, err error) {
	if err == nil { // only a name that is not UTF-8 fails, and the configuration has none
		e.out <- metric
	}
}

func (e emitter) gauge(name string, value float64, help string) {
	e.send(prometheus.NewConstMetric(e.describe(name, help), prometheus.GaugeValue, value))
}

func (e emitter) counter(name string, value float64, help string) {
	e.send(prometheus.NewConstMetric(e.describe(name+"_total", help), prometheus.CounterValue, value))
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (e emitter) statements(s *State) {
	for kind, l := range s.totals.ByKind {
		name := e.with(prometheus.Labels{"kind": meter.Kind(kind).String()}).describe("statement_duration_seconds", "The time that statements took in the hub.")
		e.send(prometheus.NewConstHistogram(name, l.Count(), l.Time.Seconds(), l.Cumulative()))
	}
	e.counter("errors", float64(s.Errors), "Statements that failed.")
	for _, failed := range s.ErrorCodes {
		e.with(prometheus.Labels{"code": strconv.Itoa(int(failed.Code))}).counter("errors_by_code", float64(failed.Count), "Statements that failed, by error number.")
	}
	e.counter("blacklisted", float64(s.Blacklisted), "Statements that the blacklist refused.")
	for _, t := range s.Tenants {
		e := e.with(prometheus.Labels{"schema": t.Name})
		e.counter("tenant_statements", float64(t.Statements), "A tenant's statements.")
		e.counter("tenant_errors", float64(t.Errors), "A tenant's statements that failed.")
		e.counter("tenant_seconds", t.Time.Seconds(), "The time that a tenant's statements took.")
	}
}

func (e emitter) clients(s *State) {
	e.gauge("clients", float64(s.Clients.Connected), "Clients that are logged in.")
	e.gauge("clients_limit", float64(s.Clients.Limit), "The hub's maxConnections.")
	e.gauge("clients_running", float64(s.Clients.Running), "Clients that wait for a reply.")
	e.gauge("clients_in_transaction", float64(s.Clients.InTransaction), "Clients with an open transaction.")
	e.counter("refused_logins", float64(s.RefusedLogins), "Logins that were refused, to the console too.")
	for _, user := range s.Users {
		e.with(prometheus.Labels{"user": user.Name}).gauge("user_clients", float64(user.Clients.Connected), "A user's clients.")
	}
}

func (e emitter) servers(s *State) {
	for _, server := range s.Servers {
		if server.State == backend.Unused {
			continue
		}
		e := e.with(prometheus.Labels{"server": server.Name, "role": server.Role})
		e.gauge("server_up", oneIf(server.State == backend.Up), "Whether the server is in use.")
		e.gauge("server_response_seconds", server.ResponseTime.Seconds(), "The time that its health check takes.")
		e.gauge("server_connections", float64(server.Connections), "Open connections to the server.")
		e.counter("server_statements", float64(server.Statements), "Statements sent to the server.")
		e.counter("server_lost_connections", float64(server.Lost), "Connections to the server that broke.")
		if e.counter("server_outages", float64(server.Outages), "Times that the server went out of use."); server.Role == "replica" {
			e.gauge("replica_lag_seconds", server.Lag.Seconds(), "How far the replica was behind its primary when last seen.")
		}
	}
	for _, pool := range s.Pools {
		e := e.with(prometheus.Labels{"node": pool.Node, "server": pool.Server})
		e.gauge("pool_limit", float64(pool.Limit), "The pool's maxOpenConns.")
		e.gauge("pool_open", float64(pool.Open), "The pool's open connections.")
		e.gauge("pool_in_use", float64(pool.Lent), "The pool's connections that are in use.")
		e.gauge("pool_waiting", float64(pool.Waiting), "Statements that wait for a connection.")
		e.counter("pool_waits", float64(pool.Waits), "Statements that had to wait for a connection.")
		e.counter("pool_timeouts", float64(pool.Timeouts), "Statements that got no connection within poolWaitTimeout.")
	}
}

func (e emitter) upkeep(s *State) {
	e.gauge("draining", oneIf(s.Draining), "Whether the hub is shutting down.")
	e.gauge("in_doubt_branches", float64(len(s.InDoubt)), "Prepared transaction branches that await recovery.")
	var disputed float64
	for _, table := range s.Troubled {
		disputed += oneIf(table.Dispute != "")
	}
	e.gauge("disputed_tables", disputed, "Tables that are out of service until myhub verify passes.")
	for _, m := range s.Moves {
		labels := prometheus.Labels{"schema": m.Schema, "table": m.Table, "kind": m.Kind}
		e := e.with(labels)
		e.gauge("move_copied_rows", float64(m.Copied), "The rows that an import or reshard has copied.")
		e.gauge("move_estimated_rows", float64(m.Estimated), "The rows that it expects to copy.")
		e.gauge("move_lag_seconds", m.Lag.Seconds(), "How far it is behind its source.")
		labels["phase"] = string(m.Phase)
		e.gauge("move_phase", 1, "The phase that it is in.")
	}
	var nearly float64
	for _, usage := range s.Usage {
		nearly += oneIf(usage.Used >= nearlyFull)
		e.with(prometheus.Labels{"schema": usage.Schema, "table": usage.Table, "of": usage.What}).gauge("used_ratio", usage.Used, "How much of its rule or ids a table has used.")
	}
	e.gauge("nearly_full", nearly, "Rules and ids of which a table has used 80% or more.")
	for _, file := range s.Logs {
		e.with(prometheus.Labels{"log": file.Name}).counter("log_dropped_records", float64(file.Dropped), "Records lost to a slow or failing disk.")
	}
}
