// Package await holds back the chart's external-dns until the controller has written the delegation.
// Started sooner, in a rebuilt cluster or in a takeover from k8gb, it would find no DNSEndpoint
// and delete the NS set that it owns in the parent zone, for every site.
package await

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
	externaldns "sigs.k8s.io/external-dns/apis/v1alpha1"

	"portolan.dev/portolan/api/v1beta1"
)

// Command returns the await-delegation command. It is the chart's own, and so hidden.
func Command() *cobra.Command {
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	var overrides clientcmd.ConfigOverrides
	command := &cobra.Command{
		Use:    "await-delegation ZONE...",
		Short:  "Wait until the controller has written the NS set of each zone",
		Hidden: true,
		Args:   cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, zones []string) error {
			loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, &overrides)
			config, err := loader.ClientConfig()
			if err != nil {
				return fmt.Errorf("finding the cluster: %w", err)
			}
			namespace, _, err := loader.Namespace()
			if err != nil {
				return err
			}
			client, err := dynamic.NewForConfig(config)
			if err != nil {
				return err
			}
			endpoints := client.Resource(externaldns.GroupVersion.WithResource("dnsendpoints")).Namespace(namespace)
			for said := ""; ; {
				err := check(command.Context(), endpoints, zones)
				if err == nil {
					return nil
				}
				if err.Error() != said {
					said = err.Error()
					command.PrintErrln("waiting:", said)
				}
				select {
				case <-command.Context().Done():
					return err
				case <-time.After(time.Second):
				}
			}
		},
	}
	command.Flags().StringVar(&loading.ExplicitPath, "kubeconfig", "", "kubeconfig file (default: the pod's own account)")
	command.Flags().StringVar(&overrides.Context.Namespace, "namespace", "", "the controller's namespace (default: the pod's own)")
	return command
}

func check(ctx context.Context, endpoints dynamic.ResourceInterface, zones []string) error {
	found, err := endpoints.List(ctx, metav1.ListOptions{LabelSelector: v1beta1.LabelDNSType + "=" + v1beta1.DNSTypeExternal})
	if err != nil {
		return fmt.Errorf("listing DNSEndpoints: %w", err)
	}
	// By way of JSON, since the unstructured converter panics on an unexported field of the type.
	text, err := found.MarshalJSON()
	if err != nil {
		return err
	}
	var objects externaldns.DNSEndpointList
	if err := json.Unmarshal(text, &objects); err != nil {
		return fmt.Errorf("reading DNSEndpoints: %w", err)
	}
	missing := slices.Clone(zones)
	for _, object := range objects.Items {
		for _, endpoint := range object.Spec.Endpoints {
			if endpoint != nil && endpoint.RecordType == "NS" {
				missing = slices.DeleteFunc(missing, func(zone string) bool { return zone == endpoint.DNSName })
			}
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("the controller has not written the NS set of %v", missing)
	}
	return nil
}
