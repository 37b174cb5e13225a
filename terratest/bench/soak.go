package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/sync/errgroup"

	"portolan.dev/portolan/terratest/lab"
)

const (
	flipInterval    = 100 * time.Millisecond
	visitorInterval = time.Second
	queryInterval   = time.Millisecond
	soakSamples     = 120
	// An old answer is wrong once a change is this old. That is as long as the loss of a whole site may take.
	staleAfter = 3 * time.Second
	// flat is the most that a gauge may grow from the second quarter of the soak to the last.
	flat = 1.1
)

// churn is the state of a soak. Each counter has one writer, and is read when all have ended.
type churn struct {
	*run
	// phases has a counter for each app. Modulo 4: ready, turning unready, unready, turning ready.
	phases                     []atomic.Uint64
	flips, visitors            int
	queries, wrong, unanswered int
	slowest                    time.Duration
	gauges                     []*gauge
}

// gauge is a size of one process that should stay flat.
type gauge struct {
	name    string
	role    string
	read    func(context.Context) (float64, error)
	samples []float64
}

// soak flips apps, creates and deletes others, and checks answers all the while.
func (r *run) soak(ctx context.Context) error {
	if err := r.settle(ctx); err != nil {
		return err
	}
	c := &churn{run: r, phases: make([]atomic.Uint64, len(r.apps))}
	for _, s := range r.sites {
		for _, p := range s.programs() {
			c.gauges = append(c.gauges, gaugesOf(p)...)
		}
	}
	group, running := errgroup.WithContext(ctx)
	started := time.Now()
	repeat := func(interval time.Duration, step func(context.Context) error) {
		group.Go(func() error {
			for time.Since(started) < r.soakTime {
				if err := errors.Join(step(running), sleep(running, interval)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	repeat(flipInterval, func(ctx context.Context) error { return c.flipApp(ctx, rand.IntN(len(r.apps))) })
	repeat(visitorInterval, c.visit)
	repeat(queryInterval, c.check)
	repeat(r.soakTime/soakSamples, c.sample)
	if err := group.Wait(); err != nil {
		// Wrong answers are worth knowing of however it ended. The trends of a part are not.
		c.note(fmt.Sprintf("Churn that ended after %s: wrong answers", time.Since(started).Round(time.Second)), c.answers())
		return err
	}
	prefix := fmt.Sprintf("Churn for %s: ", r.soakTime)
	c.judge(prefix+"wrong answers", c.answers(), "none", c.wrong == 0 && c.unanswered == 0)
	c.judge(prefix+"slowest change", fmt.Sprintf("%.0f ms", milliseconds(c.slowest)), "≤ "+staleAfter.String(), c.slowest <= staleAfter)
	c.reportTrends(prefix)

	// Later stages expect every app to be ready.
	_, err := r.flipAll(ctx, true)
	return err
}

func (c *churn) flipApp(ctx context.Context, i int) error {
	ready, started := c.phases[i].Add(1)%4 == 3, time.Now()
	if err := c.flip(ctx, c.apps[i], ready); err != nil {
		return err
	}
	c.phases[i].Add(1)
	c.flips++
	c.slowest = max(c.slowest, time.Since(started))
	return nil
}

// visit creates an app and deletes it again. Each has a new name, so that whatever is kept by name piles up.
func (c *churn) visit(ctx context.Context) error {
	app := failover(fmt.Sprint("visitor-", c.visitors))
	if err := inParallel(ctx, len(c.sites), c.sites, func(ctx context.Context, s site) error { return c.system.create(ctx, s, app) }); err != nil {
		return err
	}
	if err := c.awaitAnswers(ctx, c.sites, []lab.App{app}, c.answer(true)...); err != nil {
		return err
	}
	if err := inParallel(ctx, len(c.sites), c.sites, func(ctx context.Context, s site) error { return c.system.remove(ctx, s, app) }); err != nil {
		return err
	}
	c.visitors++
	ctx, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	return inParallel(ctx, 1, c.sites, func(ctx context.Context, s site) error {
		return await(ctx, time.Millisecond, func() error {
			if got, err := lab.Lookup(ctx, s.dns, app.Host()); !errors.Is(err, lab.RcodeError(dns.RcodeNameError)) {
				return errors.Join(fmt.Errorf("%s answers %v for the deleted %s, want NXDOMAIN", s.Tag, got, app.Host()), err)
			}
			return nil
		})
	})
}

// check asks a random site for a random app. Only while that app is changing are both of its answers right.
func (c *churn) check(ctx context.Context) error {
	const shown = 20
	i, s := rand.IntN(len(c.apps)), c.sites[rand.IntN(len(c.sites))]
	before := c.phases[i].Load()
	got, err := lab.Lookup(ctx, s.dns, c.apps[i].Host())
	c.queries++
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && !errors.As(err, new(lab.RcodeError)):
		c.unanswered++
	case !slices.ContainsFunc(readiness(before, c.phases[i].Load()), func(ready bool) bool { return slices.Equal(got, c.answer(ready)) }):
		if c.wrong++; c.wrong <= shown {
			c.say("wrong answer at %s from %s for %s: %v, error %v", time.Now().Format(time.RFC3339Nano), s.Tag, c.apps[i].Host(), got, err)
		}
	}
	return nil
}

// readiness lists the states that an app may have had between two readings of its phase.
func readiness(before, after uint64) []bool {
	if before != after || before%2 == 1 {
		return []bool{false, true}
	}
	return []bool{before%4 == 0}
}

func gaugesOf(p program) []*gauge {
	if p.pod == nil {
		return []*gauge{{name: "resident MiB", role: p.role, read: func(context.Context) (float64, error) {
			bytes, err := p.Memory()
			return float64(bytes) / mebibyte, err
		}}}
	}
	metric := func(name string, unit float64) func(context.Context) (float64, error) {
		return func(ctx context.Context) (float64, error) {
			value, err := p.pod.Metric(ctx, name)
			if err == nil && value == 0 {
				err = fmt.Errorf("the %s has no metric %s", p.role, name)
			}
			return value / unit, err
		}
	}
	// The collector's goal follows the live heap, without the sawtooth of the heap in use.
	return []*gauge{
		{name: "heap goal in MiB", role: p.role, read: metric("go_memstats_next_gc_bytes", mebibyte)},
		{name: "goroutines", role: p.role, read: metric("go_goroutines", 1)},
	}
}

func (c *churn) sample(ctx context.Context) error {
	for _, g := range c.gauges {
		value, err := g.read(ctx)
		if err != nil {
			return err
		}
		g.samples = append(g.samples, value)
	}
	return nil
}

// trend returns the medians of the second and the last quarter. In the first, caches and recent deletions fill up.
func trend(samples []float64) (early, late float64) {
	quarter := len(samples) / 4
	return median(samples[quarter:max(2*quarter, 1)]), median(samples[len(samples)-max(quarter, 1):])
}

func (c *churn) answers() string {
	return fmt.Sprintf("%d in %s queries (%d unanswered; %s changes, %s Gslbs created and deleted)",
		c.wrong, count(c.queries), c.unanswered, count(c.flips), count(c.visitors))
}

func (c *churn) reportTrends(prefix string) {
	// Each site has the same gauges in the same order. The one that grew most is reported.
	perSite := len(c.gauges) / len(c.sites)
	for i, g := range c.gauges[:perSite] {
		early, late := trend(g.samples)
		for other := i + perSite; other < len(c.gauges); other += perSite {
			if from, to := trend(c.gauges[other].samples); to/from > late/early {
				early, late = from, to
			}
		}
		c.judge(prefix+g.name+" of the "+g.role, fmt.Sprintf("%.2f× (%.0f to %.0f)", late/early, early, late), fmt.Sprintf("≤ %g×", flat), late/early <= flat)
	}
}
