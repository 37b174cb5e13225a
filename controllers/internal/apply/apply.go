// Package apply writes generated objects by server-side apply, and leaves alone what others set on them.
package apply

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"portolan.dev/portolan/api/v1beta1"
)

// Manager is Portolan's field manager.
const Manager = "portolan"

// ErrUnrelated says that the name belongs to an object that must not be written.
var ErrUnrelated = errors.New("an unrelated object has the name")

// Options say how to treat an object that exists.
type Options struct {
	// Admit reports whether the live object may be written. Nil admits any.
	Admit func(live metav1.Object) bool
	// Absorb names earlier writers whose fields outside metadata become ours, and so go unless they are desired.
	Absorb []string
}

// Object makes the live object hold desired, which is the whole intent. If desired has a controller and
// the live object another, that one stays as a plain owner. c must not read from a cache.
func Object(ctx context.Context, c client.Client, desired *unstructured.Unstructured, options Options) error {
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		request := stamped(desired)
		live := &unstructured.Unstructured{}
		live.SetGroupVersionKind(desired.GroupVersionKind())
		switch err := c.Get(ctx, client.ObjectKeyFromObject(desired), live); {
		case apierrors.IsNotFound(err):
			// Without force, an object that appeared since the read causes a conflict.
			return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(request), client.FieldOwner(Manager))
		case err != nil:
			return err
		case options.Admit != nil && !options.Admit(live):
			return ErrUnrelated
		case Current(desired, live):
			return nil
		}
		if err := takeOver(ctx, c, live, metav1.GetControllerOf(desired), options.Absorb); err != nil {
			return err
		}
		// These tie the write to the object that was admitted.
		request.SetUID(live.GetUID())
		request.SetResourceVersion(live.GetResourceVersion())
		return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(request), client.FieldOwner(Manager), client.ForceOwnership)
	})
	if err != nil {
		return fmt.Errorf("applying %s %s: %w", desired.GetKind(), desired.GetName(), err)
	}
	return nil
}

// ZoneStatus makes status the whole part that one of several field managers has in the status of a GslbZone.
func ZoneStatus(ctx context.Context, c client.Client, zone, manager string, status v1beta1.GslbZoneStatus) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&status)
	if err != nil {
		return err
	}
	request := &unstructured.Unstructured{Object: map[string]any{"status": fields}}
	request.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("GslbZone"))
	request.SetName(zone)
	return c.Status().Apply(ctx, client.ApplyConfigurationFromUnstructured(request), client.FieldOwner(manager), client.ForceOwnership)
}
