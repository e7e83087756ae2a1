package graph

import (
	"container/list"
	"sync"
	"time"
)

// cache keeps the most recently used values within a total weight. Values that
// have lain unused for a time are dropped at its next use.
type cache[K comparable, V any] struct {
	mu            sync.Mutex
	weight, limit int
	life          time.Duration
	recent        list.List
	byKey         map[K]*list.Element
}

type cached[K, V any] struct {
	key    K
	value  V
	weight int
	used   time.Time
}

func newCache[K comparable, V any](limit int, life time.Duration) *cache[K, V] {
	return &cache[K, V]{limit: limit, life: life, byKey: map[K]*list.Element{}}
}

func (c *cache[K, V]) get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if element := c.byKey[key]; element != nil {
		entry := element.Value.(*cached[K, V])
		c.recent.MoveToFront(element)
		entry.used, value, ok = now, entry.value, true
	}
	c.trim(now)
	return value, ok
}

func (c *cache[K, V]) put(key K, value V, weight int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if weight > c.limit || c.byKey[key] != nil {
		return
	}
	now := time.Now()
	c.byKey[key] = c.recent.PushFront(&cached[K, V]{key, value, weight, now})
	c.weight += weight
	c.trim(now)
}

func (c *cache[K, V]) trim(now time.Time) {
	for oldest := c.recent.Back(); oldest != nil; oldest = c.recent.Back() {
		entry := oldest.Value.(*cached[K, V])
		if c.weight <= c.limit && now.Sub(entry.used) <= c.life {
			return
		}
		c.recent.Remove(oldest)
		delete(c.byKey, entry.key)
		c.weight -= entry.weight
	}
}
