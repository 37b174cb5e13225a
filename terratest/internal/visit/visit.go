// Package visit is an HTTP client that shows where each request ends up.
package visit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	timeout = 3 * time.Second
	maxBody = 1 << 20
)

// Result is the outcome of one request.
type Result struct {
	Status  int
	Address string
	// Message and Site are fields of the body, if it is JSON and has them.
	Message, Site string
}

// Get requests target on a new connection, and follows no redirect.
// It connects to the address via if that is valid, and otherwise looks the host up.
func Get(ctx context.Context, target string, via netip.Addr) (Result, error) {
	dialled := make(chan string, 1)
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if _, port, err := net.SplitHostPort(address); err == nil && via.IsValid() {
				address = net.JoinHostPort(via.String(), port)
			}
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			if err == nil {
				dialled <- conn.RemoteAddr().String()
			}
			return conn, err
		},
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return Result{}, err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return Result{}, err
	}
	defer response.Body.Close()

	var body struct{ Message, Site string }
	_ = json.NewDecoder(io.LimitReader(response.Body, maxBody)).Decode(&body) // Most bodies are not JSON.
	return Result{Status: response.StatusCode, Address: <-dialled, Message: body.Message, Site: body.Site}, nil
}

// Watch prints a line a second about target until ctx ends.
func Watch(ctx context.Context, out io.Writer, target string) error {
	if parsed, err := url.Parse(target); err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		return fmt.Errorf("%q is not a URL such as http://shop.cloud.example.com", target)
	}
	const format = "%-8s  %-4s  %-21s  %s\n"
	fmt.Fprintf(out, format, "TIME", "HTTP", "ADDRESS", "MESSAGE")
	for tick := time.Tick(time.Second); ; {
		now := time.Now().Format(time.TimeOnly)
		switch result, err := Get(ctx, target, netip.Addr{}); {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // Ctrl-C is how watching ends.
		case errors.Is(err, context.DeadlineExceeded):
			fmt.Fprintf(out, format, now, "-", "-", "no answer within "+timeout.String())
		case err != nil:
			fmt.Fprintf(out, format, now, "-", "-", printable(err.Error()))
		default:
			fmt.Fprintf(out, format, now, strconv.Itoa(result.Status), result.Address, printable(result.Message))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}

// printable keeps a server from writing control codes to the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
