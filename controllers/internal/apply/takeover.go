package apply

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// adoptionManager owns the reference to an earlier controller, so that our applies leave it in place.
const adoptionManager = "portolan-adoption"

// takeOver prepares live for an apply in one write, if it needs any: afterwards a field that we stop
// applying really goes, and controller is the only controller.
func takeOver(ctx context.Context, c client.Client, live *unstructured.Unstructured, controller *metav1.OwnerReference, absorb []string) error {
	before := live.DeepCopy()
	if err := absorbContent(live, absorb); err != nil {
		return fmt.Errorf("absorbing the fields of %v: %w", absorb, err)
	}
	entries, err := unshare(live.GetManagedFields())
	if err != nil {
		return fmt.Errorf("reading managedFields: %w", err)
	}
	live.SetManagedFields(entries)

	if old := metav1.GetControllerOf(live); controller != nil && old != nil && old.UID != controller.UID {
		owners := slices.DeleteFunc(live.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == controller.UID })
		for i := range owners {
			owners[i].Controller = nil
		}
		live.SetOwnerReferences(append(owners, *controller))
	}
	if equality.Semantic.DeepEqual(before.GetManagedFields(), live.GetManagedFields()) &&
		equality.Semantic.DeepEqual(before.GetOwnerReferences(), live.GetOwnerReferences()) {
		return nil
	}
	return c.Patch(ctx, live, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), client.FieldOwner(adoptionManager))
}

// absorbContent makes ours what earlier writers set outside metadata. Their labels and annotations
// configure other controllers, and must not go with the next apply.
func absorbContent(live *unstructured.Unstructured, managers []string) error {
	// csaupgrade takes whole entries, so each is split and the content is filed under this name.
	const contentManager = "portolan-absorbed"
	metadata := fieldpath.NewSet(fieldpath.MakePathOrDie("metadata"))

	var entries []metav1.ManagedFieldsEntry
	for _, entry := range live.GetManagedFields() {
		if slices.Contains(managers, entry.Manager) && entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.Subresource == "" {
			all, err := fieldSet(entry)
			if err != nil {
				return err
			}
			if content := all.RecursiveDifference(metadata); !content.Empty() {
				split := entry
				split.Manager = contentManager
				if err := errors.Join(setFields(&split, content), setFields(&entry, all.Difference(content))); err != nil {
					return err
				}
				entries = append(entries, split)
			}
		}
		entries = append(entries, entry)
	}
	live.SetManagedFields(entries)
	return csaupgrade.UpgradeManagedFields(live, sets.New(contentManager), Manager)
}

// unshare takes the fields that we applied away from those who wrote them earlier by Update or
// client-side apply. Their other fields stay theirs, which absorbing them whole would delete.
func unshare(entries []metav1.ManagedFieldsEntry) ([]metav1.ManagedFieldsEntry, error) {
	i := slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == Manager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
	})
	if i < 0 {
		return entries, nil
	}
	ours, err := fieldSet(entries[i])
	if err != nil {
		return nil, err
	}
	for i, entry := range entries {
		if entry.Operation != metav1.ManagedFieldsOperationUpdate || entry.Subresource != "" {
			continue
		}
		theirs, err := fieldSet(entry)
		if err != nil {
			return nil, err
		}
		if left := theirs.Difference(ours.Leaves()); !left.Equals(theirs) {
			if err := setFields(&entries[i], left); err != nil {
				return nil, err
			}
		}
	}
	return entries, nil
}

func fieldSet(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	set := &fieldpath.Set{}
	if entry.FieldsV1 == nil {
		return set, nil
	}
	return set, set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes()))
}

func setFields(entry *metav1.ManagedFieldsEntry, set *fieldpath.Set) error {
	raw, err := set.ToJSON()
	entry.FieldsV1 = metav1.NewFieldsV1(string(raw))
	return err
}
