package standin

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A status that is filled in stays as it is, so a test can write its own.

func (c *Cluster) exposeService(ctx context.Context, service *corev1.Service) error {
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer || len(service.Status.LoadBalancer.Ingress) > 0 {
		return nil
	}
	address := c.config.ServiceIP
	if service.Labels["portolan.dev/nameserver"] == "true" {
		address = c.config.NameserverIP
	}
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: address.String()}}
	return c.client.Status().Update(ctx, service)
}

func (c *Cluster) exposeIngress(ctx context.Context, ingress *networkingv1.Ingress) error {
	if len(ingress.Status.LoadBalancer.Ingress) > 0 {
		return nil
	}
	ingress.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{IP: c.config.IngressIP.String()}}
	return c.client.Status().Update(ctx, ingress)
}

func (c *Cluster) programGateway(ctx context.Context, gateway *gatewayv1.Gateway) error {
	if observed(gateway.Status.Conditions, gateway.Generation) {
		return nil
	}
	gateway.Status = gatewayv1.GatewayStatus{
		Addresses:  []gatewayv1.GatewayStatusAddress{{Value: c.config.GatewayIP.String()}},
		Conditions: allTrue(gateway.Generation, "Accepted", "Programmed"),
	}
	for _, listener := range gateway.Spec.Listeners {
		gateway.Status.Listeners = append(gateway.Status.Listeners, gatewayv1.ListenerStatus{
			Name:           listener.Name,
			SupportedKinds: []gatewayv1.RouteGroupKind{{Kind: "HTTPRoute"}},
			Conditions:     allTrue(gateway.Generation, "Accepted", "Programmed", "ResolvedRefs"),
		})
	}
	return c.client.Status().Update(ctx, gateway)
}

// acceptRoute accepts a route on every parent that it names.
func (c *Cluster) acceptRoute(ctx context.Context, route *gatewayv1.HTTPRoute) error {
	parents := route.Status.Parents
	if len(route.Spec.ParentRefs) == 0 || (len(parents) > 0 && observed(parents[0].Conditions, route.Generation)) {
		return nil
	}
	route.Status.Parents = nil
	for _, parent := range route.Spec.ParentRefs {
		route.Status.Parents = append(route.Status.Parents, gatewayv1.RouteParentStatus{
			ParentRef:      parent,
			ControllerName: "lab.portolan.dev/gateway",
			Conditions:     allTrue(route.Generation, "Accepted", "ResolvedRefs"),
		})
	}
	return c.client.Status().Update(ctx, route)
}

func observed(conditions []metav1.Condition, generation int64) bool {
	return len(conditions) > 0 && conditions[0].ObservedGeneration == generation
}

func allTrue(generation int64, types ...string) []metav1.Condition {
	var conditions []metav1.Condition
	for _, name := range types {
		conditions = append(conditions, metav1.Condition{
			Type: name, Reason: name, Status: metav1.ConditionTrue, ObservedGeneration: generation, LastTransitionTime: metav1.Now(),
		})
	}
	return conditions
}
