package main

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"portolan.dev/portolan/api/v1beta1"
	"portolan.dev/portolan/refresolver"
)

type resolver struct{}

func (resolver) Kind() refresolver.Kind {
	return refresolver.Kind{
		GroupKind: schema.GroupKind{Group: "projectcontour.io", Kind: "HTTPProxy"},
		Versions:  []string{"v1"},
		New:       func() refresolver.Object { return &httpProxy{} },
	}
}

func (r resolver) Resolve(read refresolver.Reader, object refresolver.Object) (refresolver.Result, error) {
	proxy := object.(*httpProxy)
	host := proxy.Spec.VirtualHost.FQDN
	if host == "" {
		return refresolver.Result{Problem: &refresolver.Problem{
			Reason: "NoVirtualHost", Message: "only an HTTPProxy with a virtualhost serves a host", Withdraw: true,
		}}, nil
	}

	server := refresolver.Server{Host: host, SingleLabelWildcard: strings.HasPrefix(host, "*."), Problem: problemOf(proxy)}
	for _, entry := range proxy.Status.LoadBalancer.Ingress {
		if ip, err := netip.ParseAddr(entry.IP); err == nil {
			server.IPs = append(server.IPs, ip)
		} else if entry.Hostname != "" {
			server.Hostnames = append(server.Hostnames, entry.Hostname)
		}
	}
	if err := r.addBackends(read, &server, proxy, map[include]bool{{proxy.Namespace, proxy.Name}: true}); err != nil {
		return refresolver.Result{}, err
	}
	return refresolver.Result{Servers: []refresolver.Server{server}}, nil
}

func problemOf(proxy *httpProxy) *refresolver.Problem {
	switch proxy.Status.CurrentStatus {
	case "valid":
		return nil
	case "invalid":
		// Contour may still serve the routes that are valid, so the address stays as a last resort.
		return &refresolver.Problem{Reason: "ProxyInvalid", Message: "Contour calls the HTTPProxy invalid"}
	default:
		return &refresolver.Problem{Reason: "ProxyNotAccepted", Message: "Contour has not accepted the HTTPProxy", Withdraw: true}
	}
}

// addBackends follows includes. Each read is watched, so a change to an included proxy resolves the root again.
func (r resolver) addBackends(read refresolver.Reader, server *refresolver.Server, proxy *httpProxy, seen map[include]bool) error {
	addServices(server, proxy.Namespace, proxy.Spec.TCPProxy.Services)
	for _, route := range proxy.Spec.Routes {
		addServices(server, proxy.Namespace, route.Services)
		if route.Redirect != nil || route.DirectResponse != nil {
			addBackend(server, refresolver.Backend{Type: refresolver.GatewayBackend, Detail: "redirect or direct response"})
		}
	}
	for _, ref := range slices.Concat(proxy.Spec.Includes, []include{proxy.Spec.TCPProxy.Include}) {
		if ref.Namespace = cmp.Or(ref.Namespace, proxy.Namespace); ref.Name == "" || seen[ref] {
			continue
		}
		seen[ref] = true
		child, found, err := refresolver.Get[*httpProxy](read, r.Kind(), ref.Namespace, ref.Name)
		if err != nil {
			return err
		}
		link := refresolver.Link{Kind: r.Kind().GroupKind, Namespace: ref.Namespace, Name: ref.Name, Note: "included"}
		if !found {
			link.Note = "not found"
			server.Via = append(server.Via, link)
			addBackend(server, refresolver.Backend{
				Type: refresolver.BrokenBackend, Detail: fmt.Sprintf("HTTPProxy %s/%s does not exist", ref.Namespace, ref.Name),
			})
			continue
		}
		server.Via = append(server.Via, link)
		if err := r.addBackends(read, server, child, seen); err != nil {
			return err
		}
	}
	return nil
}

// addServices adds those that get traffic: no mirror, and once any has a weight, none without.
func addServices(server *refresolver.Server, namespace string, services []service) {
	weighted := slices.ContainsFunc(services, func(s service) bool { return !s.Mirror && s.Weight > 0 })
	for _, s := range services {
		if !s.Mirror && (!weighted || s.Weight > 0) {
			addBackend(server, refresolver.Backend{
				Service: v1beta1.ServiceReference{Namespace: namespace, Name: s.Name, Port: strconv.Itoa(s.Port)},
			})
		}
	}
}

func addBackend(server *refresolver.Server, backend refresolver.Backend) {
	if !slices.Contains(server.Backends, backend) {
		server.Backends = append(server.Backends, backend)
	}
}
