package xa

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Doubt is a prepared branch that recovery has yet to finish.
type Doubt struct {
	Server string
	// XID is as XA COMMIT takes it.
	XID   string
	Since time.Time
	// Problem is why the last attempt failed, or empty.
	Problem string
}

// InDoubt lists the branches that await recovery, oldest first.
func (c *Coordinator) InDoubt() (list []Doubt) {
	for _, d := range c.doubts.confirmed() {
		list = append(list, Doubt{Server: d.server, XID: d.xid.String(), Since: d.since, Problem: d.problem})
	}
	slices.SortFunc(list, func(a, b Doubt) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.XID, b.XID)) })
	return list
}

type branchKey struct {
	server string
	xid    xid
}

type doubt struct {
	branchKey
	since time.Time
	// confirmed is false after a first sighting, which is nearly always of a healthy commit.
	confirmed bool
	// live is true while its hub is at work and has committed nothing.
	live     bool
	problem  string
	failedAt time.Time // the start of the last pass that failed to settle it
}

// doubts is what recovery knows. It tells the gate which servers are unsettled.
type doubts struct {
	gate *gate
	down atomic.Pointer[map[string]time.Time] // when a pass began that could not reach the server

	mu        sync.Mutex
	started   bool
	top       *topology
	unsettled map[string]time.Time // as the gate was last told
	branches  map[branchKey]*doubt
	scanned   map[string]bool // for each server, whether it has ever been
}

func (ds *doubts) start(top *topology) {
	ds.mu.Lock()
	ds.started = true
	ds.mu.Unlock()
	ds.follow(top)
}

// follow treats new servers as unsettled until they have been scanned, and forgets removed ones.
func (ds *doubts) follow(top *topology) {
	ds.change(func() {
		scanned := map[string]bool{}
		for _, node := range top.servers {
			scanned[node.Server.Name] = ds.scanned[node.Server.Name] && ds.top.server(node.Server.Name).Server == node.Server
		}
		if ds.top = top; ds.started {
			ds.scanned = scanned
		}
		maps.DeleteFunc(ds.branches, func(key branchKey, _ *doubt) bool { return top.server(key.server) == nil })
	})
}

func (ds *doubts) isDown(server string) bool { return !ds.downAt(server).IsZero() }

func (ds *doubts) downAt(server string) time.Time {
	if down := ds.down.Load(); down != nil {
		return (*down)[server]
	}
	return time.Time{}
}

// takeOver accepts the branches that one of this hub's commits could not finish.
func (ds *doubts) takeOver(branches []*branch) {
	if len(branches) == 0 {
		return
	}
	ds.change(func() {
		for _, b := range branches {
			key := branchKey{b.server(), b.xid}
			ds.branches[key] = &doubt{branchKey: key, since: time.Now(), confirmed: true}
		}
	})
	ds.gate.askForRecovery()
}

// note takes in the scans of one pass together, since a server that returns can explain the
// branches on others.
func (ds *doubts) note(top *topology, scans []scan, began time.Time) {
	ds.change(func() {
		if top != ds.top { // they may be of an address that has since changed
			return
		}
		down := map[string]time.Time{}
		anyFirst := slices.ContainsFunc(scans, func(s scan) bool { return s.reached && !ds.scanned[s.server] })
		for _, s := range scans {
			if _, known := ds.scanned[s.server]; !known {
				continue
			}
			if !s.reached {
				down[s.server] = began
				continue
			}
			ds.scanned[s.server] = true
			if s.err == nil {
				ds.noteBranches(s, began, anyFirst)
			}
		}
		ds.down.Store(&down)
	})
}

func (ds *doubts) noteBranches(s scan, began time.Time, confirm bool) {
	maps.DeleteFunc(ds.branches, func(key branchKey, d *doubt) bool {
		return key.server == s.server && d.since.Before(began) && !slices.Contains(s.xids, key.xid)
	})
	for _, x := range s.xids {
		key := branchKey{s.server, x}
		if d := ds.branches[key]; d != nil {
			d.confirmed = true
		} else {
			ds.branches[key] = &doubt{branchKey: key, since: time.Now(), confirmed: confirm}
		}
	}
}

func (ds *doubts) confirmed() (list []doubt) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	for _, d := range ds.branches {
		if d.confirmed {
			list = append(list, *d)
		}
	}
	return list
}

// attempted records what came of trying to settle a branch.
func (ds *doubts) attempted(key branchKey, result progress, err error, began time.Time) {
	ds.change(func() {
		switch d := ds.branches[key]; {
		case d == nil:
		case err != nil:
			d.live, d.problem, d.failedAt = false, err.Error(), began
		case result == settled:
			delete(ds.branches, key)
		default:
			d.live, d.problem = result == hubAtWork, ""
		}
	})
}

// change runs edit under the lock, and brings the gate up to date.
func (ds *doubts) change(edit func()) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if ds.branches == nil {
		ds.branches = map[branchKey]*doubt{}
	}
	edit()
	unsettled := map[string]time.Time{}
	for server, scanned := range ds.scanned {
		if !scanned {
			unsettled[server] = ds.downAt(server)
		}
	}
	for _, d := range ds.branches {
		if d.confirmed && !d.live && !d.failedAt.Before(unsettled[d.server]) {
			unsettled[d.server] = d.failedAt
		}
	}
	for server := range ds.unsettled {
		if _, still := unsettled[server]; !still && ds.top != nil && ds.top.server(server) != nil {
			ds.top.server(server).Server.NoteRecovery()
		}
	}
	ds.unsettled = unsettled
	ds.gate.setUnsettled(unsettled)
}
