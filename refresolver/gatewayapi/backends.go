package gatewayapi

import (
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"portolan.dev/portolan/refresolver"
	"portolan.dev/portolan/refresolver/internal/gather"
)

// resolveBackends lists what gets traffic. A rule with neither backends nor a filter that answers
// returns errors on purpose, and adds nothing.
func (w *walk) resolveBackends(parents []parentRef) ([]refresolver.Backend, error) {
	var backends []refresolver.Backend
	for _, rule := range w.route.rules {
		if len(rule.backends) == 0 && rule.answer != "" {
			backends = gather.Once(backends, refresolver.Backend{Type: refresolver.GatewayBackend, Detail: rule.answer})
		}
		for _, ref := range rule.backends {
			if ptr.Deref(ref.Weight, 1) == 0 {
				continue
			}
			backend, err := w.backendOf(ref.BackendObjectReference, parents)
			if err != nil {
				return nil, err
			}
			backends = gather.Once(backends, backend)
		}
	}
	return backends, nil
}

func (w *walk) backendOf(ref gatewayv1.BackendObjectReference, parents []parentRef) (refresolver.Backend, error) {
	kind := backendKind(ref)
	namespace := string(ptr.Deref(ref.Namespace, gatewayv1.Namespace(w.route.Namespace)))
	name := fmt.Sprintf("%s %s/%s", kind, namespace, ref.Name)
	if namespace != w.route.Namespace {
		granted, err := w.granted(kind, namespace, ref.Name)
		if !granted {
			return refresolver.Backend{Type: refresolver.BrokenBackend, Detail: "no ReferenceGrant permits " + name}, err
		}
	}
	switch {
	case isService(kind) && ref.Port == nil:
		return gather.Service(namespace, string(ref.Name), ""), nil
	case isService(kind):
		return gather.Service(namespace, string(ref.Name), strconv.Itoa(int(*ref.Port))), nil
	case w.route.kindRefused(parents):
		return refresolver.Backend{Type: refresolver.BrokenBackend, Detail: "the gateway does not support the kind of " + name}, nil
	default:
		return refresolver.Backend{Type: refresolver.UncheckedBackend, Detail: name}, nil
	}
}

func backendKind(ref gatewayv1.BackendObjectReference) schema.GroupKind {
	return schema.GroupKind{Group: string(ptr.Deref(ref.Group, "")), Kind: string(ptr.Deref(ref.Kind, "Service"))}
}

func isService(kind schema.GroupKind) bool { return kind == schema.GroupKind{Kind: "Service"} }

// granted needs both halves in one grant.
func (w *walk) granted(kind schema.GroupKind, namespace string, name gatewayv1.ObjectName) (bool, error) {
	grants, err := refresolver.List[*gatewayv1.ReferenceGrant](w.read, referenceGrantKind(), namespace, labels.Everything())
	from := gatewayv1.ReferenceGrantFrom{
		Group: gatewayv1.GroupName, Kind: gatewayv1.Kind(w.route.kind), Namespace: gatewayv1.Namespace(w.route.Namespace),
	}
	covers := func(to gatewayv1.ReferenceGrantTo) bool {
		return string(to.Group) == kind.Group && string(to.Kind) == kind.Kind && ptr.Deref(to.Name, name) == name
	}
	return slices.ContainsFunc(grants, func(grant *gatewayv1.ReferenceGrant) bool {
		return slices.Contains(grant.Spec.From, from) && slices.ContainsFunc(grant.Spec.To, covers)
	}), err
}

// kindRefused reports whether every parent calls a backend's kind invalid, and only one kind can be meant.
func (r route) kindRefused(parents []parentRef) bool {
	var kinds []schema.GroupKind
	for _, rule := range r.rules {
		for _, ref := range rule.backends {
			if kind := backendKind(ref.BackendObjectReference); !isService(kind) {
				kinds = gather.Once(kinds, kind)
			}
		}
	}
	var refused bool
	for _, ref := range parents {
		for _, status := range r.statusesOf(ref) {
			resolved := meta.FindStatusCondition(status.Conditions, string(gatewayv1.RouteConditionResolvedRefs))
			refused = resolved != nil && resolved.Status == metav1.ConditionFalse && resolved.Reason == string(gatewayv1.RouteReasonInvalidKind)
			if !refused {
				return false
			}
		}
	}
	return refused && len(kinds) == 1
}
