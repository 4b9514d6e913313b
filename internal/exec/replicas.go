package exec

import "context"

// fence keeps reads from replicas that may lack the tables as the catalog now describes them. A new
// engine may have moved rows, so its first use counts as a change too.
func (e *Engine) fence() {
	if version := e.Catalog.Version() + 1; e.fenced.Load() != version {
		e.Cluster.Fence()
		e.fenced.Store(version)
	}
}

// AwaitReplicas gives the replicas a moment to catch up with what provisioning made.
func (e *Engine) AwaitReplicas(ctx context.Context) {
	e.fence()
	e.Cluster.AwaitReplicas(ctx)
}
