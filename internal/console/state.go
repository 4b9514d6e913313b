package console

import (
	"os"
	"time"

	"myhub/internal/backend"
	"myhub/internal/logs"
	"myhub/internal/meter"
	"myhub/internal/move"
	"myhub/internal/session"
	"myhub/xa"
)

// shownShapes is how many the state has by total time, and again by present load.
const shownShapes = 100

// State is a hub at one moment, as plain data without passwords.
type State struct {
	At, Started time.Time
	// Host is the machine's name, and Listen is serveListen.
	Host, Listen string
	// Console is where the web page is served, or empty.
	Console  string
	Draining bool
	// Alerts are what needs an operator, the urgent first.
	Alerts []Alert

	Activity
	Clients                    Clients
	RefusedLogins, Blacklisted uint64
	Shapes                     []meter.Cost
	ErrorCodes                 []meter.ErrorCount

	// Status has the Servers and Pools.
	backend.Status
	Tenants  []Tenant
	Users    []User
	Usage    []Usage
	Troubled []TroubledTable
	InDoubt  []xa.Doubt
	Moves    []Move
	Logs     []logs.File

	totals *meter.Totals
}

// Activity is the statements of the hub or of a tenant.
type Activity struct {
	// Statements and Errors count from the hub's start.
	Statements, Errors uint64
	// Time is what they took together.
	Time time.Duration
	// Traffic is that of about the last ten seconds.
	Traffic meter.Rate
}

func activityOf(totals *meter.Totals, traffic meter.Rate) Activity {
	if totals == nil {
		return Activity{}
	}
	all := totals.All()
	return Activity{Statements: all.Count(), Errors: totals.Errors, Time: all.Time, Traffic: traffic}
}

// Clients counts those who are logged in. A Limit of 0 is none.
type Clients struct{ Connected, Running, InTransaction, Limit int }

func (c *Clients) add(client session.Client) {
	if c.Connected++; client.Running {
		c.Running++
	}
	if client.InTransaction {
		c.InTransaction++
	}
}

// A Tenant is a schema.
type Tenant struct {
	Name string
	Activity
	// Clients are those whose default database it is.
	Clients int
	// Tables are the sharded and global ones.
	Tables, SubTables int
}

// A TroubledTable is out of service, or has another rule than the file names.
type TroubledTable struct {
	Name string
	// Dispute is why it is out of service, or empty.
	Dispute string
	// Rule is empty unless a reshard has put it in place of the file's.
	Rule string
}

// A User is an account.
type User struct {
	Name    string
	Schemas []string
	Clients Clients
}

// A Move is an import or a reshard, on whichever hub it runs.
type Move struct {
	Kind, Schema, Table, From, To string
	Phase                         move.Phase
	// Cause is why it is paused or retrying.
	Cause string
	// These count rows. Applied are the changed ones that it has followed.
	Copied, Estimated, Applied int64
	Lag                        time.Duration
}

// State touches no server, so it is quick even while they are down.
func (c *Console) State() State {
	hub := c.hub
	snapshot, reading := hub.Snapshot(), hub.Meter.Read()
	traffic, tenantTraffic := hub.Meter.Recent(reading)
	host, _ := os.Hostname() // the page can do without
	s := State{
		At: time.Now(), Started: hub.Started(), Host: host, Listen: snapshot.Config.Listen, Draining: hub.Draining(),
		Activity: activityOf(reading.Hub, traffic), totals: reading.Hub, Shapes: hub.Meter.Costliest(shownShapes, ""), ErrorCodes: hub.Meter.Errors(),
		Clients: Clients{Limit: snapshot.Config.MaxConnections}, RefusedLogins: hub.Meter.RefusedLogins.Load(), Blacklisted: hub.Meter.Blacklisted.Load(),
		Status: snapshot.Engine.Cluster.Status(), Usage: usageOf(snapshot.Engine), InDoubt: snapshot.Engine.Coordinator.InDoubt(), Logs: hub.Logs.Files(),
	}

	byUser, byDatabase := map[string]Clients{}, map[string]int{}
	for _, client := range hub.Clients() {
		own := byUser[client.User]
		own.add(client)
		s.Clients.add(client)
		byUser[client.User] = own
		byDatabase[client.Database]++
	}
	for _, user := range snapshot.Config.Users {
		own := byUser[user.Name]
		own.Limit = user.MaxConnections
		s.Users = append(s.Users, User{Name: user.Name, Schemas: user.Schemas, Clients: own})
	}
	for _, schema := range snapshot.Engine.Catalog.Schemas {
		name := schema.Name
		t := Tenant{Name: name, Activity: activityOf(reading.Tenants[name], tenantTraffic[name]), Clients: byDatabase[name], Tables: len(schema.Tables)}
		for _, table := range schema.Tables {
			t.SubTables += len(table.Parts)
			trouble := TroubledTable{Dispute: table.Dispute()}
			if table.Outranked() {
				trouble.Rule = table.Rule.Name
			}
			if trouble != (TroubledTable{}) {
				trouble.Name = table.String()
				s.Troubled = append(s.Troubled, trouble)
			}
		}
		s.Tenants = append(s.Tenants, t)
	}
	for _, m := range c.moves.Statuses() {
		s.Moves = append(s.Moves, Move{m.Kind, m.Schema, m.Table, m.From, m.To, m.Phase, m.Cause, m.Copied, m.Estimated, m.Applied, m.Lag})
	}

	c.mu.Lock()
	if c.address != nil {
		s.Console = "http://" + c.address.String() + "/"
	}
	closedBecause := c.closedBecause
	c.mu.Unlock()
	s.Alerts = alertsOf(&s, closedBecause)
	return s
}
