package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"portolan.dev/portolan/terratest/lab"
	"portolan.dev/portolan/terratest/lab/process"
)

func findQueryPrograms() error {
	for _, name := range []string{"dnsperf", "gdnsd"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("the scenario query needs the Debian packages dnsperf and gdnsd: %w", err)
		}
	}
	return nil
}

// load is what dnsperf asks of one server.
type load struct {
	name    string
	server  *process.Process
	address netip.AddrPort
	apps    []lab.App
	rcode   string
	// option is an EDNS option as code:hex, or empty.
	option string
}

// cost is the outcome of one run of a load.
type cost struct{ microseconds, perSecond float64 }

func (r *run) dnsperf(ctx context.Context, l load) (cost, error) {
	var queries strings.Builder
	for _, app := range l.apps {
		queries.WriteString(app.Host() + " A\n")
	}
	file := filepath.Join(r.lab.Dir, "queries")
	if err := os.WriteFile(file, []byte(queries.String()), 0o600); err != nil {
		return cost{}, err
	}
	// Sixteen source ports spread the load over the sockets of a server that has several.
	args := []string{
		"-s", l.address.Addr().String(), "-p", fmt.Sprint(l.address.Port()), "-d", file, "-e", "-c", "16", "-q", "100",
		"-Q", fmt.Sprint(r.queryRate), "-l", fmt.Sprint(r.queryTime.Seconds()),
	}
	if l.option != "" {
		args = append(args, "-E", l.option)
	}
	before, err := cpuTime(l.server)
	if err != nil {
		return cost{}, err
	}
	output, err := process.Output(ctx, process.Command{Path: "dnsperf", Args: args}, "")
	if err != nil {
		return cost{}, errors.Join(ctx.Err(), err)
	}
	after, err := cpuTime(l.server)
	if err != nil {
		return cost{}, err
	}
	answered, err := countReplies(output, l.rcode)
	if err != nil {
		return cost{}, fmt.Errorf("%s: %w", l.name, err)
	}
	if after == before {
		return cost{}, fmt.Errorf("%s: too little load to measure: raise --query-time or --query-rate", l.name)
	}
	return cost{float64((after - before).Microseconds()) / answered, answered / r.queryTime.Seconds()}, nil
}

// countReplies reads the summary of dnsperf. A server that fails fast must not look cheap, so one rcode is allowed.
func countReplies(output, rcode string) (float64, error) {
	match := regexp.MustCompile(`(?m)^\s*Response codes:\s+` + rcode + ` (\d+) \([\d.]+%\)$`).FindStringSubmatch(output)
	if match == nil {
		_, summary, _ := strings.Cut(output, "Statistics:")
		return 0, fmt.Errorf("want replies, all of them %s, and dnsperf says:%s", rcode, summary)
	}
	return strconv.ParseFloat(match[1], 64)
}

// startGdnsd serves the apps as plain A records, with its default settings. The caller kills the server.
func (r *run) startGdnsd(ctx context.Context) (load, error) {
	const freeHost = 20
	folder := filepath.Join(r.lab.Dir, "gdnsd")
	l := load{
		name: "gdnsd", apps: r.apps, rcode: "NOERROR", address: netip.AddrPortFrom(r.primary().Address(freeHost), r.primary().dns.Port()),
		server: process.New(folder+".log", process.Command{Path: "gdnsd", Args: []string{"-c", folder, "start"}}),
	}
	config := fmt.Sprintf("options => {\nlisten => %q\nrun_dir => %q\nstate_dir => %q\n}\n", l.address, filepath.Join(folder, "run"), filepath.Join(folder, "state"))
	var zone strings.Builder
	fmt.Fprintf(&zone, "$TTL 30\n@ SOA ns hostmaster 1 7200 1800 86400 30\n@ NS ns\nns A %s\n", l.address.Addr())
	for _, app := range r.apps {
		fmt.Fprintf(&zone, "%s A %s\n", app.Name, r.primary().IngressIP)
	}
	err := errors.Join(
		os.MkdirAll(filepath.Join(folder, "zones"), 0o700),
		os.WriteFile(filepath.Join(folder, "config"), []byte(config), 0o600),
		os.WriteFile(filepath.Join(folder, "zones", lab.Zone), []byte(zone.String()), 0o600),
	)
	if err != nil {
		return l, err
	}
	if err := l.server.Start(); err != nil {
		return l, err
	}
	return l, lab.Wait(ctx, func() error {
		if _, err := lab.Lookup(ctx, l.address, r.apps[len(r.apps)-1].Host()); err != nil {
			return fmt.Errorf("gdnsd: %w:\n%s", err, l.server.LogTail(15))
		}
		return nil
	})
}
