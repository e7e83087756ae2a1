package server

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// rates holds a token bucket for each caller of the last seconds. A bucket fills
// in one second, so one that lay idle for longer can be forgotten.
type rates struct {
	perSecond int

	mu            sync.Mutex
	recent, older map[string]*rate.Limiter
	turned        time.Time
}

func newRates(perSecond int) *rates { return &rates{perSecond: perSecond} }

func (r *rates) allow(key string, now time.Time) bool {
	if r.perSecond == 0 {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recent == nil || now.Sub(r.turned) > time.Second {
		r.recent, r.older, r.turned = map[string]*rate.Limiter{}, r.recent, now
	}
	bucket := r.recent[key]
	if bucket == nil {
		if bucket = r.older[key]; bucket == nil {
			bucket = rate.NewLimiter(rate.Limit(r.perSecond), r.perSecond)
		}
		r.recent[key] = bucket
	}
	return bucket.AllowN(now, 1)
}
