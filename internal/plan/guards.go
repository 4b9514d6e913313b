package plan

import "myhub/internal/wire"

// blacklisted goes by the schemas that the statement names, and without any by the default one.
func (p *planner) blacklisted() bool {
	var names []string
	for _, s := range p.plan.Schemas {
		names = append(names, s.Name)
	}
	if names == nil {
		names = []string{p.Database}
	}
	return p.Blacklist.Refuses(p.Source, names...)
}

// forAdmins refuses a statement that would change the hub or the servers for everyone.
func (p *planner) forAdmins(what string) error {
	if p.Admin {
		return wire.Unsupported(what, "change the hub's configuration, or connect to the server itself")
	}
	return wire.Denied("SUPER")
}
