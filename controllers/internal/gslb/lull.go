package gslb

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// mirrorDelay gathers what the sites report about one event into one write.
	mirrorDelay = 250 * time.Millisecond
	// burstSize is the number of changes within mirrorDelay that shows a mass failure to be under way.
	burstSize = 10
	// A burst is over after a calm as long as itself, up to maxCalm. Letting its passes go at a mere stall
	// would slow the rest of it, until none of it looked like a burst.
	maxCalm = 2 * time.Second
	// maxMirrorDelay bounds how far the mirror lags in a burst that does not end.
	maxMirrorDelay = 30 * time.Second
)

// lull holds back passes that change no answer until a burst of changes is over. Priority is not enough:
// an idle worker would still load the API server that the next failover has to be written to.
type lull struct {
	wake chan struct{}

	mu       sync.Mutex
	keys     map[key]struct{}
	arrivals int
	// calmDue is how much longer it has to stay calm.
	calmDue time.Duration
}

func newLull() *lull { return &lull{wake: make(chan struct{}, 1), keys: map[key]struct{}{}} }

func (l *lull) add(keys ...key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.keys) == 0 && len(keys) > 0 {
		l.wake <- struct{}{}
	}
	for _, key := range keys {
		l.keys[key] = struct{}{}
	}
	l.arrivals += len(keys)
}

// holding reports whether any pass is waiting.
func (l *lull) holding() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.keys) > 0
}

func (l *lull) run(ctx context.Context, release func(...key)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.wake:
		}
		var keys []key
		for waited := mirrorDelay; keys == nil; waited += mirrorDelay {
			select {
			case <-ctx.Done():
				return
			case <-time.After(mirrorDelay):
			}
			keys = l.take(waited)
		}
		release(keys...)
	}
}

// take returns nil while a burst goes on, unless the keys are overdue.
func (l *lull) take(waited time.Duration) []key {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.calmDue -= mirrorDelay; l.arrivals >= burstSize {
		l.calmDue = min(waited, maxCalm)
	}
	if l.arrivals = 0; l.calmDue > 0 && waited < maxMirrorDelay {
		return nil
	}
	l.calmDue = 0
	defer clear(l.keys)
	return slices.Collect(maps.Keys(l.keys))
}
