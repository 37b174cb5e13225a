package gatewayapi

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"portolan.dev/portolan/refresolver"
	"portolan.dev/portolan/refresolver/internal/gather"
)

const (
	conditionAccepted   = "Accepted"
	conditionProgrammed = "Programmed"
)

// verdict is what a status says of one link of a path.
//
// A condition that describes an older spec stands until it is replaced: it is the previous verdict.
// A verdict is unconfirmed where an edit has left no previous verdict to go by.
type verdict struct {
	problem     *refresolver.Problem
	unconfirmed bool
}

// worst lets a known fault win over a doubt, and among known faults the first that withdraws.
func worst(verdicts ...verdict) verdict {
	weight := func(v verdict) int {
		switch {
		case v.problem == nil && !v.unconfirmed:
			return 0
		case v.unconfirmed:
			return 1
		case !v.problem.Withdraw:
			return 2
		default:
			return 3
		}
	}
	return slices.MaxFunc(verdicts, func(a, b verdict) int { return weight(a) - weight(b) })
}

func (p parent) state() verdict {
	state := readiness(kindGateway, p.gatewayID.String(), p.gateway.Status.Conditions, conditionProgrammed)
	if p.set != nil {
		return worst(state, readiness(kindListenerSet, p.String(), p.set.Status.Conditions, conditionAccepted))
	}
	return state
}

func (p parent) listenerState(name gatewayv1.SectionName) verdict {
	statuses, edited := p.gateway.Status.Listeners, outdated(p.gateway.Status.Conditions, p.gateway.Generation)
	if p.set != nil {
		statuses, edited = nil, outdated(p.set.Status.Conditions, p.set.Generation)
		for _, entry := range p.set.Status.Listeners {
			statuses = append(statuses, gatewayv1.ListenerStatus(entry))
		}
	}
	// Where no listener is reported on, the conditions of the parent speak for all.
	if len(statuses) == 0 {
		return verdict{}
	}
	subject := fmt.Sprintf("listener %s of %s", name, p)
	i := slices.IndexFunc(statuses, func(status gatewayv1.ListenerStatus) bool { return status.Name == name })
	if i < 0 {
		return verdict{&refresolver.Problem{Reason: "ListenerNotProgrammed", Message: subject + " has no status yet"}, edited}
	}
	if conflict := meta.FindStatusCondition(statuses[i].Conditions, "Conflicted"); conflict != nil && conflict.Status == metav1.ConditionTrue {
		return verdict{problem: gather.Withdrawn("ListenerNotAccepted", "%s is in conflict%s", subject, cause(conflict))}
	}
	return readiness("Listener", subject, statuses[i].Conditions, "")
}

// readiness judges Accepted and Programmed. Of the two, only the required one is a fault when absent.
func readiness(noun, subject string, conditions []metav1.Condition, required string) verdict {
	for _, conditionType := range []string{conditionAccepted, conditionProgrammed} {
		condition := meta.FindStatusCondition(conditions, conditionType)
		if condition == nil && conditionType != required || condition != nil && condition.Status == metav1.ConditionTrue {
			continue
		}
		return verdict{problem: &refresolver.Problem{
			Reason:   noun + "Not" + conditionType,
			Message:  fmt.Sprintf("%s is not %s%s", subject, conditionType, cause(condition)),
			Withdraw: conditionType == conditionAccepted,
		}}
	}
	return verdict{}
}

// acceptance is what the parent's controller has written into the status of the route.
func (w *walk) acceptance(parent parent, ref parentRef) (verdict, error) {
	conditions, err := w.conditionsFrom(parent, ref)
	if err != nil {
		return verdict{}, err
	}
	accepted := meta.FindStatusCondition(conditions, conditionAccepted)
	switch {
	case accepted == nil:
		// After an edit of the parentRefs, the status still has only the entries of the old ones.
		edited := slices.ContainsFunc(w.route.statuses, func(status gatewayv1.RouteParentStatus) bool {
			return outdated(status.Conditions, w.route.Generation)
		})
		return verdict{gather.Withdrawn("RouteNotAccepted", "%s has not accepted %s yet", ref, w.route), edited}, nil
	case accepted.Status != metav1.ConditionTrue:
		return verdict{problem: gather.Withdrawn("RouteNotAccepted", "%s has not accepted %s%s", ref, w.route, cause(accepted))}, nil
	case outdated(conditions, w.route.Generation) && meta.IsStatusConditionTrue(conditions, string(gatewayv1.RouteConditionPartiallyInvalid)):
		w.warnings.Addf("%s is partly invalid, and %s serves an older version of it", w.route, ref)
		return verdict{unconfirmed: true}, nil
	default:
		return verdict{}, nil
	}
}

func (w *walk) conditionsFrom(parent parent, ref parentRef) ([]metav1.Condition, error) {
	statuses := w.route.statusesOf(ref)
	// A controller that once had the Gateway may have left its entry behind.
	if len(statuses) > 1 {
		class, found, err := refresolver.Get[*gatewayv1.GatewayClass](w.read, gatewayClassKind(), "", string(parent.gateway.Spec.GatewayClassName))
		if err != nil {
			return nil, err
		}
		if found {
			statuses = slices.DeleteFunc(statuses, func(status gatewayv1.RouteParentStatus) bool {
				return status.ControllerName != class.Spec.ControllerName
			})
		}
	}
	if len(statuses) == 0 {
		return nil, nil
	}
	return statuses[len(statuses)-1].Conditions, nil
}

func (r route) statusesOf(ref parentRef) []gatewayv1.RouteParentStatus {
	var statuses []gatewayv1.RouteParentStatus
	for _, status := range r.statuses {
		if r.complete(status.ParentRef) == ref {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

// outdated reports whether Accepted describes an older spec. A condition without a generation is current.
func outdated(conditions []metav1.Condition, generation int64) bool {
	accepted := meta.FindStatusCondition(conditions, conditionAccepted)
	return accepted != nil && accepted.ObservedGeneration != 0 && accepted.ObservedGeneration < generation
}

// cause leaves out the condition's message, which may name other teams' objects and may change often.
func cause(condition *metav1.Condition) string {
	if condition == nil || condition.Reason == "" {
		return ""
	}
	return " (" + condition.Reason + ")"
}
