package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"portolan.dev/portolan/terratest/lab"
)

// writers is the number of requests in flight for bulk writes. The controller has as many workers.
const writers = 16

// mass turns every app of the primary unready at once.
func (r *run) mass(ctx context.Context) error {
	t, err := r.twins(ctx, len(r.apps))
	if err != nil {
		return err
	}
	var bare, written, moved []float64
	for range r.repeats {
		if err := r.settle(ctx); err != nil {
			return err
		}
		statuses, err := t.writeAll(ctx)
		if err != nil {
			return err
		}
		slices, answers, err := r.flipAll(ctx, false)
		if err != nil {
			return err
		}
		bare, written, moved = append(bare, statuses.Seconds()), append(written, slices.Seconds()), append(moved, answers.Seconds())
		if _, _, err := r.flipAll(ctx, true); err != nil {
			return err
		}
	}
	measure := fmt.Sprintf("%s Gslbs unready at once", count(len(r.apps)))
	r.note(measure, fmt.Sprintf("all moved in %.2f s (the slices were written by %.2f s; bare status writes take %.2f s)", median(moved), median(written), median(bare)))
	r.judgeRatio(measure+", against as many bare status writes", medianRatio(moved, bare), 2)
	return r.profile(ctx, "mass", func() error {
		if _, _, err := r.flipAll(ctx, false); err != nil {
			return err
		}
		_, _, err := r.flipAll(ctx, true)
		return err
	})
}

// flipAll returns the times from the first write to the last, and to the last new answer at any site.
func (r *run) flipAll(ctx context.Context, ready bool) (written, moved time.Duration, err error) {
	if err := r.settle(ctx); err != nil {
		return 0, 0, err
	}
	group, ctx := errgroup.WithContext(ctx)
	started := time.Now()
	group.Go(func() error {
		defer func() { written = time.Since(started) }()
		return inParallel(ctx, writers, r.apps, func(ctx context.Context, app lab.App) error { return r.primary().SetReady(ctx, app, ready) })
	})
	group.Go(func() error { return r.awaitAnswers(ctx, r.sites, r.apps, r.answer(ready)...) })
	err = group.Wait()
	return written, time.Since(started), err
}
