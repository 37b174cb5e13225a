// Package demo shows a failover and a failback in the lab.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"portolan.dev/portolan/terratest/internal/visit"
	"portolan.dev/portolan/terratest/lab"
)

// The names in examples/app.yaml and examples/failover.yaml.
const (
	host       = "shop." + lab.Zone
	namespace  = "shop"
	deployment = "web"
)

const (
	// linesPerScene leaves time to read.
	linesPerScene = 4
	moveLimit     = time.Minute
	lineFormat    = "%-8s  %-4s  %-9s  %-22s  %s\n"
)

// Run starts eu and us, scales the app in eu to zero and back, and fails unless the traffic follows.
func Run(ctx context.Context, out io.Writer) (err error) {
	l, err := start(ctx, out, lab.Options{Sites: []string{"eu", "us"}})
	if err != nil {
		return err
	}
	defer func() { err = finish(ctx, l, err) }()
	eu, us := l.Site("eu"), l.Site("us")
	if err := deploy(ctx, out, l); err != nil {
		return err
	}

	show := &show{lab: l, out: out, tick: time.Tick(time.Second)}
	fmt.Fprintf(out, "\n"+lineFormat, "TIME", "HTTP", "SERVED BY", "NAMESERVER eu", "NAMESERVER us")
	if err := show.scene(ctx, eu); err != nil {
		return err
	}
	failover, err := show.move(ctx, eu, 0, us)
	if err != nil {
		return fmt.Errorf("failover: %w", err)
	}
	failback, err := show.move(ctx, eu, 1, eu)
	if err != nil {
		return fmt.Errorf("failback: %w", err)
	}
	fmt.Fprintf(out, "\nfailover eu -> us: %d ms\nfailback us -> eu: %d ms\n", failover.Milliseconds(), failback.Milliseconds())
	fmt.Fprintln(out, "Each runs from the scale request until both nameservers give the new address. Real clients also wait out the TTL.")
	return nil
}

func start(ctx context.Context, out io.Writer, options lab.Options) (*lab.Lab, error) {
	options.Progress = out
	return lab.Start(ctx, options)
}

// finish closes the lab, and keeps its logs if something other than Ctrl-C went wrong.
func finish(ctx context.Context, l *lab.Lab, err error) error {
	defer l.Close()
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	l.KeepFiles()
	return fmt.Errorf("%w\nthe logs are in %s", err, l.Dir)
}

// deploy returns once every site has heard that every site is healthy.
func deploy(ctx context.Context, out io.Writer, l *lab.Lab) error {
	fmt.Fprintln(out, "==> applying examples/app.yaml, examples/failover.yaml and examples/round-robin.yaml at each site")
	err := l.EachSite(ctx, func(s *lab.Site, ctx context.Context) error {
		return s.ApplyFiles(ctx, l.Example("app.yaml"), l.Example("failover.yaml"), l.Example("round-robin.yaml"))
	})
	if err != nil {
		return err
	}
	var all []netip.Addr
	for _, site := range l.Sites {
		all = append(all, site.IngressIP)
	}
	return l.WaitForAnswer(ctx, "catalog."+lab.Zone, all...)
}

type show struct {
	lab   *lab.Lab
	out   io.Writer
	tick  <-chan time.Time
	lines int
}

// move scales the app at one site, and returns how long it takes until all nameservers point to another.
func (s *show) move(ctx context.Context, scaled *lab.Site, replicas int, to *lab.Site) (time.Duration, error) {
	fmt.Fprintf(s.out, "--- %s: scaling deployment/%s to %d\n", scaled.Tag, deployment, replicas)
	started := time.Now()
	if err := scaled.Scale(ctx, namespace, deployment, replicas); err != nil {
		return 0, err
	}
	var took time.Duration
	moved := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, moveLimit)
		defer cancel()
		err := s.lab.WaitForAnswer(ctx, host, to.IngressIP)
		took = time.Since(started)
		moved <- err
	}()
	for {
		select {
		case <-s.tick:
			s.line(ctx)
		case err := <-moved:
			if err != nil {
				return 0, err
			}
			return took, s.scene(ctx, to)
		}
	}
}

// scene prints a few lines, the last of which must be a request that the site served.
func (s *show) scene(ctx context.Context, want *lab.Site) error {
	var last visit.Result
	for range linesPerScene {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.tick:
			last = s.line(ctx)
		}
	}
	if last.Status != http.StatusOK || last.Site != want.Tag {
		return errors.New("the last request was not served by " + want.Tag)
	}
	return nil
}

// line asks both nameservers, and sends a request to the answer of each in turn.
func (s *show) line(ctx context.Context) visit.Result {
	s.lines++
	now := time.Now().Format(time.TimeOnly)
	var result visit.Result
	var answers []string
	status, servedBy := "-", "-"
	for i, site := range s.lab.Sites {
		addresses, err := site.Lookup(ctx, host)
		answers = append(answers, s.describe(addresses, err))
		if i != s.lines%len(s.lab.Sites) || len(addresses) == 0 {
			continue
		}
		if result, err = visit.Get(ctx, fmt.Sprintf("http://%s:%d/", host, lab.HTTPPort), addresses[0]); err == nil {
			status, servedBy = strconv.Itoa(result.Status), result.Site
		}
	}
	fmt.Fprintf(s.out, lineFormat, now, status, servedBy, answers[0], answers[1])
	return result
}

func (s *show) describe(addresses []netip.Addr, err error) string {
	var rcode lab.RcodeError
	switch {
	case errors.As(err, &rcode):
		return rcode.Error()
	case err != nil:
		return "no reply"
	case len(addresses) == 0:
		return "no address"
	}
	var parts []string
	for _, address := range addresses {
		part := address.String()
		for _, site := range s.lab.Sites {
			if site.IngressIP == address {
				part += " (" + site.Tag + ")"
			}
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}
