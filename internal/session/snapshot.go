package session

import (
	"myhub/blacklist"
	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/plan"
	"myhub/schema"
)

// A Snapshot is one configuration, ready to serve. A statement sees only one.
type Snapshot struct {
	Config    *conf.Config
	Blacklist *blacklist.Lists
	Engine    *exec.Engine
	Plans     *plan.Cache

	constants constantSets
}

// Assemble completes a snapshot that has its Config. It takes from lasting the parts that outlive a configuration.
func (s *Snapshot) Assemble(catalog *schema.Catalog, cluster *backend.Cluster, lasting *exec.Engine) {
	s.Plans, s.Engine = plan.NewCache(catalog), &exec.Engine{
		Catalog: catalog, Cluster: cluster, MaxMoveBytes: s.Config.MaxMoveBytes,
		Coordinator: lasting.Coordinator, IDs: lasting.IDs, UniqueKeys: lasting.UniqueKeys,
	}
}

// Snapshot is the configuration in force.
func (h *Hub) Snapshot() *Snapshot { return h.snapshot.Load() }

// install puts a snapshot in force.
func (h *Hub) install(next *Snapshot) {
	next.Engine.Fence()
	if old := h.snapshot.Swap(next); old.Plans != next.Plans { // idle sessions still point to it
		old.Plans.Clear()
	}
}

func (s *Snapshot) table(use plan.TableUse) *schema.Table {
	if found := s.Engine.Catalog.Schema(use.Schema); found != nil {
		return found.Table(use.Name)
	}
	return nil
}
