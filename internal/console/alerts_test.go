package console

import (
	"slices"
	"testing"

	"myhub/internal/backend"
	"myhub/internal/logs"
	"myhub/internal/move"
	"myhub/xa"
)

func TestAlertsNameWhatIsWrongWithTheUrgentFirst(t *testing.T) {
	s := &State{
		Status: backend.Status{Servers: []backend.ServerStatus{
			{Name: "h1", Role: "primary", State: backend.Up},
			{Name: "r1", Role: "replica", State: backend.Lagging, Reason: "42 s behind"},
			{Name: "h2", Role: "primary", State: backend.Down, Reason: "no route"},
			{Name: "h3", Role: "primary", State: backend.Unused},
		}},
		Troubled: []TroubledTable{{Name: "shop.a", Rule: "wider"}, {Name: "shop.b", Dispute: "a row is misplaced"}},
		InDoubt:  []xa.Doubt{{Server: "h2"}, {Server: "h1"}},
		Clients:  Clients{Connected: 90, Limit: 100},
		Moves:    []Move{{Phase: move.Copying}, {Kind: "import", Schema: "shop", Table: "c", Phase: move.Paused, Cause: "the source was altered"}},
		Usage:    []Usage{{"shop", "d", "ids", 0.79}, {"shop", "e", "rule", 0.8}},
		Logs:     []logs.File{{Name: "myhub.log", Dropped: 3}, {Name: "sql.log", Problem: "no space left"}},
	}
	want := []Alert{
		{true, "The primary h2 is down: no route"},
		{true, "shop.b is out of service until `myhub verify shop.b` passes: a row is misplaced"},
		{true, "Transaction branches in doubt hold their locks: 2, the oldest on h2"},
		{false, "The replica r1 is lagging: 42 s behind"},
		{false, `shop.a has been resharded, and the file still names its old rule; write rule="wider"`},
		{false, "90 clients are connected, and maxConnections is 100"},
		{false, "The import of shop.c is paused: the source was altered"},
		{false, "shop.e has used 80% of its rule"},
		{false, "Records of sql.log are being dropped: no space left"},
		{false, "webListen stays closed: no password"},
	}
	if got := alertsOf(s, "no password"); !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
