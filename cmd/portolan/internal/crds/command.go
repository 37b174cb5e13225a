// Package crds is the install-crds command, which does for the chart's CRDs what `helm upgrade` does not.
package crds

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
)

// timeout is well below the five minutes that Helm gives a hook, so that the Job can try again.
const timeout = 90 * time.Second

// Command returns the install-crds command.
func Command() *cobra.Command {
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	var overrides clientcmd.ConfigOverrides
	var dnsEndpoint bool
	command := &cobra.Command{
		Use:   "install-crds",
		Short: "Install or upgrade the CRDs of this version",
		Long:  "Install or upgrade the CRDs of this version. The chart runs this before each install and upgrade.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, &overrides).ClientConfig()
			if err != nil {
				return fmt.Errorf("finding the cluster: %w", err)
			}
			client, err := dynamic.NewForConfig(config)
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(command.Context(), timeout)
			defer cancel()
			return install(ctx, client, dnsEndpoint, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.StringVar(&loading.ExplicitPath, "kubeconfig", "", "kubeconfig file (default: $KUBECONFIG, ~/.kube/config, or the pod's own account)")
	flags.StringVar(&overrides.CurrentContext, "context", "", "kubeconfig context")
	flags.BoolVar(&dnsEndpoint, "dns-endpoint", false, "also install external-dns's DNSEndpoint CRD, if the cluster has none")
	return command
}
