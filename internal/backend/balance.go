package backend

import (
	"math"
	"math/rand/v2"
	"time"

	"myhub/conf"
)

// Measures of time count as equal within these margins, or the best replica would get every read
// until the next measurement.
const (
	responseMargin = 1.25
	responseSlack  = 200 * time.Microsecond
	lagSlack       = 100 * time.Millisecond
)

// choose picks among the replicas that serve and honour the ticket, or returns nil. Of those that the
// policy finds equally good, each has a chance by its weight.
func choose(replicas []*Server, ticket uint64, policy conf.ReadPolicy) (chosen *Server) {
	type candidate struct {
		server  *Server
		weight  int
		measure float64
	}
	candidates, best := make([]candidate, 0, 8), math.Inf(1)
	for _, r := range replicas {
		if r.serves() && r.copy.reached.Load() >= ticket {
			c := candidate{server: r, weight: max(1, r.Host().Weight)}
			c.measure = r.measure(policy, c.weight)
			candidates, best = append(candidates, c), min(best, c.measure)
		}
	}
	switch policy {
	case conf.ReadLeastResponseTime:
		best = best*responseMargin + float64(responseSlack)
	case conf.ReadLeastBehindPrimary:
		best += float64(lagSlack)
	}
	total := 0
	for _, c := range candidates {
		if c.measure <= best {
			if total += c.weight; rand.IntN(total) < c.weight {
				chosen = c.server
			}
		}
	}
	return chosen
}

// measure is what a policy wants least of.
func (s *Server) measure(policy conf.ReadPolicy, weight int) float64 {
	switch policy {
	case conf.ReadLeastQPS:
		return float64(s.copy.recentReads()) / float64(weight)
	case conf.ReadLeastGlobalQPS:
		return float64(s.copy.recentReads()+s.copy.foreignRate.Load()) / float64(weight)
	case conf.ReadLeastResponseTime:
		return float64(s.health.responseTime.Load())
	case conf.ReadLeastBehindPrimary:
		return float64(s.copy.lag.Load())
	}
	return 0
}
