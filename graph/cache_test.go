package graph

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestCacheDropsTheLeastUsedAndTheStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache[rune, bool](10, time.Minute)
		want := func(keys string) {
			t.Helper()
			held := ""
			for _, key := range "abcd" {
				if _, ok := c.get(key); ok {
					held += string(key)
				}
			}
			if held != keys {
				t.Errorf("it holds %q, want %q", held, keys)
			}
		}
		c.put('a', true, 4)
		c.put('b', true, 4)
		c.get('a')
		c.put('c', true, 6)
		c.put('d', true, 11)
		want("ac")
		time.Sleep(2 * time.Minute)
		c.put('b', true, 0)
		want("b")
	})
}
