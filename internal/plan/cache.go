package plan

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"myhub/schema"
)

const (
	cacheShards = 16
	// cacheBytes bounds the cache, by an estimate of each plan's size.
	cacheBytes = 48 << 20
	// A shard keeps two generations: a plan that is not used for a whole one is dropped.
	generationBytes = cacheBytes / cacheShards / 2
	// Statements of many values, such as bulk INSERTs, have a shard of their own with larger generations.
	manyHoles, bulkGenerationBytes = 2000, 16 << 20
	maxVariants                    = 8
	// Beyond this much, a shard keeps only a plan that it has had to make before. Statements that
	// never recur then neither drive others out, nor give the collector a full cache to trace.
	openBytes, missesRemembered = 64 << 10, 1024
)

// A Cache holds the plans of one catalog.
type Cache struct {
	catalog *schema.Catalog
	seed    maphash.Seed
	shards  [cacheShards + 1]cacheShard
}

type cacheShard struct {
	mu         sync.RWMutex
	version    uint64
	young, old map[string][]*Plan
	bytes      int
	// missed has the hashes of shapes that were planned and not kept.
	missed [missesRemembered]atomic.Uint32
}

// NewCache returns an empty cache.
func NewCache(catalog *schema.Catalog) *Cache {
	return &Cache{catalog: catalog, seed: maphash.MakeSeed()}
}

// Plan finds or makes the statement's plan. The caller must still check its Schemas.
func (c *Cache) Plan(r *Request) (*Plan, error) {
	if len(r.Temporaries) > 0 {
		return r.make()
	}
	s, version := r.Statement, c.catalog.Version()
	key := append(append(s.Shape, 0, 0), r.Database...) // after the shape, in its spare memory
	key = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint32(key, s.Dialect.Version), uint16(s.Dialect.Mode))
	key = append(key, byte(s.Dialect.Charset), byte(len(r.Database)))
	s.Shape = key[:len(s.Shape)]

	shard, room := &c.shards[cacheShards], bulkGenerationBytes
	hash := maphash.Bytes(c.seed, key)
	if len(s.Holes) < manyHoles {
		shard, room = &c.shards[hash%cacheShards], generationBytes
	}
	fits := func(p *Plan) bool { return p.fits(s) }
	var young, old []*Plan
	open := true
	shard.mu.RLock()
	if shard.version == version {
		open = shard.bytes < openBytes && shard.old == nil
		if young = shard.young[string(key)]; young == nil {
			old = shard.old[string(key)]
		}
	}
	shard.mu.RUnlock()
	if i := slices.IndexFunc(young, fits); i >= 0 {
		return young[i], nil
	}

	var plan *Plan
	if i := slices.IndexFunc(old, fits); i >= 0 {
		plan = old[i]
	} else {
		var err error
		if plan, err = r.make(); err != nil {
			return nil, err
		}
		if mark := uint32(hash >> 32); !open && shard.missed[hash/cacheShards%missesRemembered].Swap(mark) != mark {
			return plan, nil
		}
	}
	const perPlan, perByte, perHole = 2048, 24, 160
	size := perPlan + perByte*min(len(key), 1024) + 2*len(key) + perHole*len(s.Holes) + bytesPerToken*s.Tokens + len(plan.Outline)
	for _, pin := range plan.pins { // a pinned literal can be of any length, and the plan may repeat it
		size += 4 * len(pin.text)
	}
	if size <= room {
		shard.add(string(key), plan, size, room, version)
	}
	return plan, nil
}

// Clear drops every plan. The cache stays usable.
func (c *Cache) Clear() {
	for i := range c.shards {
		shard := &c.shards[i]
		shard.mu.Lock()
		shard.young, shard.old = nil, nil
		shard.mu.Unlock()
	}
}

func (s *cacheShard) add(key string, plan *Plan, size, room int, version uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case version < s.version:
		return
	case version > s.version || s.young == nil:
		s.version, s.young, s.old, s.bytes = version, map[string][]*Plan{}, nil, 0
	case s.bytes+size > room:
		s.young, s.old, s.bytes = map[string][]*Plan{}, s.young, 0
	}
	variants := s.young[key]
	s.young[key] = append([]*Plan{plan}, variants[:min(len(variants), maxVariants-1)]...)
	s.bytes += size
}
