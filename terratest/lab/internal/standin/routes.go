package standin

import (
	"context"
	"net/http"
	"slices"
	"strings"

	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Status is what a proxy would answer for a host: 200, 503 if no backend has a ready endpoint, or 404 if no route
// names it. It shares no code with Portolan's resolvers, so that it cannot share their mistakes.
func (c *Cluster) Status(ctx context.Context, host string) (int, error) {
	status := http.StatusNotFound
	for _, find := range []func(context.Context, string) ([]client.ObjectKey, error){c.ingressBackends, c.httpRouteBackends, c.istioBackends} {
		backends, err := find(ctx, host)
		if err != nil && !meta.IsNoMatchError(err) {
			return 0, err
		}
		for _, backend := range backends {
			if ready, err := c.hasReadyEndpoint(ctx, backend); ready || err != nil {
				return http.StatusOK, err
			}
			status = http.StatusServiceUnavailable
		}
		if status != http.StatusNotFound {
			break
		}
	}
	return status, nil
}

func (c *Cluster) hasReadyEndpoint(ctx context.Context, service client.ObjectKey) (bool, error) {
	var list discoveryv1.EndpointSliceList
	err := c.client.List(ctx, &list, client.InNamespace(service.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: service.Name})
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			if ready := endpoint.Conditions.Ready; ready == nil || *ready {
				return true, nil
			}
		}
	}
	return false, err
}

func (c *Cluster) ingressBackends(ctx context.Context, host string) (backends []client.ObjectKey, _ error) {
	var list networkingv1.IngressList
	err := c.client.List(ctx, &list, client.UnsafeDisableDeepCopy)
	for _, ingress := range list.Items {
		for _, rule := range ingress.Spec.Rules {
			if rule.Host != host || rule.HTTP == nil {
				continue
			}
			for _, path := range rule.HTTP.Paths {
				if service := path.Backend.Service; service != nil {
					backends = append(backends, client.ObjectKey{Namespace: ingress.Namespace, Name: service.Name})
				}
			}
		}
	}
	return backends, err
}

func (c *Cluster) httpRouteBackends(ctx context.Context, host string) (backends []client.ObjectKey, _ error) {
	var list gatewayv1.HTTPRouteList
	err := c.client.List(ctx, &list)
	for _, route := range list.Items {
		if !slices.Contains(route.Spec.Hostnames, gatewayv1.Hostname(host)) {
			continue
		}
		for _, rule := range route.Spec.Rules {
			for _, backend := range rule.BackendRefs {
				backends = append(backends, client.ObjectKey{Namespace: route.Namespace, Name: string(backend.Name)})
			}
		}
	}
	return backends, err
}

func (c *Cluster) istioBackends(ctx context.Context, host string) (backends []client.ObjectKey, _ error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: "networking.istio.io", Version: "v1", Kind: "VirtualServiceList"})
	if err := c.client.List(ctx, &list); err != nil {
		return nil, err
	}
	for _, item := range list.Items {
		var virtualService struct {
			Spec struct {
				Hosts []string `json:"hosts"`
				HTTP  []struct {
					Route []struct {
						Destination struct {
							Host string `json:"host"`
						} `json:"destination"`
					} `json:"route"`
				} `json:"http"`
			} `json:"spec"`
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &virtualService); err != nil {
			return nil, err
		}
		if !slices.Contains(virtualService.Spec.Hosts, host) {
			continue
		}
		for _, rule := range virtualService.Spec.HTTP {
			for _, route := range rule.Route {
				labels := append(strings.Split(route.Destination.Host, "."), item.GetNamespace())
				backends = append(backends, client.ObjectKey{Namespace: labels[1], Name: labels[0]})
			}
		}
	}
	return backends, nil
}
