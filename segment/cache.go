package segment

import (
	"sync"
	"sync/atomic"
)

// Cache holds verified pages, and what was decoded from them, for all readers. A nil *Cache holds nothing.
//
// The cache has no table to look things up in. A reader has a slot for each
// thing it might keep, so a hit is one atomic load; the cache only counts the
// full slots, and empties those that its clock finds unused. Whoever is still
// using an evicted value keeps it alive, so nothing is ever pinned.
type Cache struct {
	limit func() int64

	bytes, hits, misses atomic.Int64

	mu        sync.Mutex
	ring      []*resident
	hand      int
	evictions int64
}

// CacheStats is a Cache's gauges and counters. Hits and misses count pages, and lag by a block for each cursor.
type CacheStats struct{ Bytes, Limit, Entries, Hits, Misses, Evictions int64 }

// NewCache returns a cache of at most limit() bytes.
func NewCache(limit func() int64) *Cache { return &Cache{limit: limit} }

// Stats returns the current figures.
func (c *Cache) Stats() CacheStats {
	if c == nil {
		return CacheStats{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return CacheStats{c.bytes.Load(), c.limit(), int64(len(c.ring)), c.hits.Load(), c.misses.Load(), c.evictions}
}

// hasRoom reports whether the cache can afford what only saves decoding.
func (c *Cache) hasRoom() bool { return c != nil && c.bytes.Load() < c.limit()/4*3 }

// slot is where a reader finds one cached value.
type slot[T any] struct {
	value atomic.Pointer[T]
	used  atomic.Bool
}

func (s *slot[T]) get() *T {
	value := s.value.Load()
	if value != nil && !s.used.Load() { // Storing only once keeps the cache line shared between cores.
		s.used.Store(true)
	}
	return value
}

func (s *slot[T]) takeUsed() bool { return s.used.Swap(false) }

func (s *slot[T]) empty() { s.value.Store(nil) }

// resident is a full slot.
type resident struct {
	slot interface {
		takeUsed() bool
		empty()
	}
	size             int64
	owner            *tenancy
	inRing, inTenant int
}

// residentSize is about what the cache itself spends on each resident.
const residentSize = 64

// tenancy is one reader's part of a cache. The cache's mutex guards it.
type tenancy struct {
	cache     *Cache
	residents []*resident
	ended     bool
}

// keep offers value, of the given size, for a slot. It returns the value to use, which another goroutine may have supplied first.
func keep[T any](t *tenancy, s *slot[T], value *T, size int) *T {
	if t == nil || t.cache == nil {
		return value
	}
	c := t.cache
	limit := c.limit()
	c.mu.Lock()
	defer c.mu.Unlock()
	if first := s.value.Load(); first != nil {
		return first
	}
	r := &resident{slot: s, size: int64(size + residentSize), owner: t}
	if t.ended || r.size > limit {
		c.shrinkLocked(limit)
		return value
	}
	c.shrinkLocked(limit - r.size)
	r.inRing, r.inTenant = len(c.ring), len(t.residents)
	c.ring, t.residents = append(c.ring, r), append(t.residents, r)
	c.bytes.Add(r.size)
	s.value.Store(value)
	return value
}

// shrinkLocked evicts down to size. A value starts unused, so a scan of cold pages evicts its own before the hot ones.
func (c *Cache) shrinkLocked(size int64) {
	for spared := 0; c.bytes.Load() > size && len(c.ring) > 0; c.hand++ {
		if c.hand >= len(c.ring) {
			c.hand = 0
		}
		if r := c.ring[c.hand]; spared < len(c.ring) && r.slot.takeUsed() {
			spared++
		} else {
			c.removeLocked(r)
			c.evictions++
		}
	}
}

func (c *Cache) removeLocked(r *resident) {
	r.slot.empty()
	c.bytes.Add(-r.size)
	c.ring[len(c.ring)-1].inRing = r.inRing
	c.ring = replaceWithLast(c.ring, r.inRing)
	t := r.owner
	t.residents[len(t.residents)-1].inTenant = r.inTenant
	t.residents = replaceWithLast(t.residents, r.inTenant)
}

func replaceWithLast(list []*resident, i int) []*resident {
	last := len(list) - 1
	list[i] = list[last]
	list[last] = nil
	return list[:last]
}

// end drops everything that t holds, now and later.
func (t *tenancy) end() {
	if t.cache == nil {
		return
	}
	t.cache.mu.Lock()
	defer t.cache.mu.Unlock()
	for t.ended = true; len(t.residents) > 0; {
		t.cache.removeLocked(t.residents[len(t.residents)-1])
	}
}
