package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"portolan.dev/portolan/terratest/lab"
)

// await is lab.Wait for timing: it overshoots by about precision or 1%, and its caller sets the limit.
func await(ctx context.Context, precision time.Duration, check func() error) error {
	started := time.Now()
	for {
		err := check()
		if err == nil {
			return nil
		}
		if cause := sleep(ctx, max(precision, time.Since(started)/100)); cause != nil {
			return errors.Join(cause, err)
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}

// awaitAnswers waits until each site has answered for each app with exactly these addresses.
func (r *run) awaitAnswers(ctx context.Context, sites []site, apps []lab.App, want ...netip.Addr) error {
	ctx, cancel := context.WithTimeout(ctx, r.patience)
	defer cancel()
	precision := time.Millisecond
	if len(apps) > 1 {
		// Many hosts take seconds, and asking more often would take CPU from what is timed.
		precision = 20 * time.Millisecond
	}
	for _, app := range apps {
		for _, s := range sites {
			err := await(ctx, precision, func() error {
				got, err := lab.Lookup(ctx, s.dns, app.Host())
				if err != nil {
					return fmt.Errorf("asking %s for %s: %w", s.Tag, app.Host(), err)
				}
				if !slices.Equal(got, want) {
					return fmt.Errorf("%s answers %v for %s, want %v", s.Tag, got, app.Host(), want)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// answer is what every site should give for an app that is, or is not, ready at the primary. It is sorted.
func (r *run) answer(ready bool) []netip.Addr {
	switch {
	case ready:
		return []netip.Addr{r.primary().IngressIP}
	case r.name == k8gbName:
		// It has no order beyond the primary.
		return []netip.Addr{r.sites[1].IngressIP, r.sites[2].IngressIP}
	default:
		return []netip.Addr{r.sites[1].IngressIP}
	}
}

// flip changes the readiness of an app at the primary, and waits until every site answers accordingly.
func (r *run) flip(ctx context.Context, app lab.App, ready bool) error {
	if err := r.primary().SetReady(ctx, app, ready); err != nil {
		return err
	}
	return r.awaitAnswers(ctx, r.sites, []lab.App{app}, r.answer(ready)...)
}

// settle waits for the writes that trail a change, such as Events, by watching the CPU time of the whole lab.
// A system that polls may never come to rest, and is then measured as it is.
func (r *run) settle(ctx context.Context) error {
	const window, restingCores, limit = 500 * time.Millisecond, 0.25, 90 * time.Second
	// The controller holds the writes that follow a burst for up to 2 s of calm.
	const rest = 3 * time.Second
	var cores float64
	started := time.Now()
	for busy := started; time.Since(started) < limit; {
		before, err := r.labCPU()
		if err != nil {
			return err
		}
		if err := sleep(ctx, window); err != nil {
			return err
		}
		after, err := r.labCPU()
		if err != nil {
			return err
		}
		if cores = float64(after.since(before).total()) / float64(window); cores >= restingCores {
			busy = time.Now()
		} else if time.Since(busy) >= rest {
			return nil
		}
	}
	r.say("not at rest after %s: the sites use %.2f cores", limit, cores)
	return nil
}
