package backend

import (
	"slices"

	"myhub/conf"
)

// offloading is a borrower's dealings with replicas.
type offloading struct {
	on      bool
	policy  conf.ReadPolicy
	choices []choice
	// failed are the replicas that the current statement has given up on; with shunned, all are.
	failed  []*Server
	shunned bool
	// written has a ticket for each primary with replicas that the session has changed.
	written []ownWrite
}

// A choice is where the current statement reads one primary's data.
type choice struct {
	primary, chosen *Server
	// why says what kept the read on the primary.
	why string
}

type ownWrite struct {
	primary *Server
	ticket  uint64
}

// Offload lets Borrow lend replicas' connections, until Withdraw. Only plain reads may run on them.
func (b *Borrower) Offload(policy conf.ReadPolicy) {
	o := &b.replicas
	o.on, o.policy, o.choices, o.failed, o.shunned = true, policy, o.choices[:0], nil, false
}

// Retreat has the choices made again: without the replicas chosen so far, or else without any.
func (b *Borrower) Retreat(toOthers bool) {
	o := &b.replicas
	for _, c := range o.choices {
		o.failed = append(o.failed, c.chosen)
	}
	o.choices, o.shunned = o.choices[:0], !toOthers
	b.Trail.Servers = b.Trail.Servers[:0]
}

// Withdraw ends Offload.
func (b *Borrower) Withdraw() { b.replicas.on = false }

// Offloading reports whether Offload is in force.
func (b *Borrower) Offloading() bool { return b.replicas.on }

// ChoseReplica reports whether a replica has been chosen since Offload.
func (b *Borrower) ChoseReplica() bool {
	return slices.ContainsFunc(b.replicas.choices, func(c choice) bool { return c.chosen != c.primary })
}

// WhyPrimary says what kept reads on a primary since Offload, or is empty.
func (b *Borrower) WhyPrimary(primary *Server) string {
	for _, c := range b.replicas.choices {
		if c.primary == primary {
			return c.why
		}
	}
	return ""
}

// Place is the node that Borrow would lend from: the given one, or its copy on a replica. Within
// one Offload, all the nodes of a server have the same place.
func (b *Borrower) Place(node *Node, together bool) *Node {
	o := &b.replicas
	if !o.on || node.Server.IsReplica() {
		return node
	}
	i := slices.IndexFunc(o.choices, func(c choice) bool { return c.primary == node.Server })
	if i < 0 {
		i, o.choices = len(o.choices), append(o.choices, o.choose(node.Server, together))
	}
	if chosen := o.choices[i].chosen; chosen != node.Server {
		return chosen.copyOf(node)
	}
	return node
}

func (o *offloading) choose(primary *Server, together bool) choice {
	replicas, source := primary.Replicas(), primary.source
	if len(replicas) == 0 {
		return choice{primary, primary, "it has no replicas"}
	}
	if o.failed != nil || o.shunned {
		replicas = slices.DeleteFunc(slices.Clone(replicas), func(r *Server) bool { return o.shunned || slices.Contains(o.failed, r) })
	}
	if len(replicas) == 0 {
		return choice{primary, primary, "it failed on a replica"}
	}
	ticket, why := primary.fence(), "no replica has the latest definitions yet"
	if shared := source.shared.Load(); together && shared > ticket {
		ticket, why = shared, "no replica has the latest commit across servers yet"
	}
	if own := o.ticketFor(primary); own > 0 && source.lacksGTIDs.Load() {
		return choice{primary, primary, "this session has written, and the server has no GTIDs"}
	} else if own >= ticket {
		ticket, why = own, "no replica has this session's last write yet"
	}
	if chosen := choose(replicas, ticket, o.policy); chosen != nil {
		chosen.copy.reads.Add(1)
		return choice{primary: primary, chosen: chosen}
	}
	if !slices.ContainsFunc(replicas, (*Server).serves) {
		why = "no replica is healthy"
	} else if ticket > source.begun.Load() {
		nudge(source.wanted)
	}
	return choice{primary, primary, why}
}

func (o *offloading) ticketFor(primary *Server) uint64 {
	for _, w := range o.written {
		if w.primary == primary {
			return w.ticket
		}
	}
	return 0
}

// MayWrite notes a statement that can change data. Once the connection is given back, its
// borrower reads only from replicas that have the change.
func (c *Conn) MayWrite() { c.wrote = true }

func (o *offloading) noteWrite(server *Server) {
	if server = server.inForce(); len(server.Replicas()) > 0 {
		o.written = slices.DeleteFunc(o.written, func(w ownWrite) bool { return w.primary.Name == server.Name })
		o.written = append(o.written, ownWrite{server, server.source.ticket()})
	}
}

// InheritWrites makes another borrower's writes count as this one's own.
func (b *Borrower) InheritWrites(from *Borrower) {
	b.replicas.written = slices.Clone(from.replicas.written)
}

// Outdated reports whether a replica that was once chosen would now be passed over by every session.
func (s *Server) Outdated() bool {
	return s.IsReplica() && (!s.serves() || s.copy.reached.Load() < s.Primary().fence())
}

// HasSharedCommits reports whether the server has all its parts of this hub's commits across servers.
// The answer holds for a snapshot that is opened before another such commit begins.
func (s *Server) HasSharedCommits() bool {
	if !s.IsReplica() {
		return true
	}
	primary := s.Primary()
	return s.copy.reached.Load() >= max(primary.source.shared.Load(), primary.fence())
}
