// Package kube reaches one site's API server as the user, with kubectl's flags and the user's permissions.
package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"portolan.dev/portolan/api/v1beta1"
)

const (
	// defaultTimeout keeps a command from hanging on the API server of a site that has died.
	defaultTimeout = 30 * time.Second

	// fieldManager must not start with "kubectl", as the name of the plugin does:
	// Flux takes over and removes the fields of such managers.
	fieldManager = "portolan-cli"
)

// Flags are kubectl's connection flags.
type Flags struct {
	config *genericclioptions.ConfigFlags
}

// AddFlags adds kubectl's flags to a command. Help shows only the everyday ones.
func AddFlags(command *cobra.Command) Flags {
	f := Flags{genericclioptions.NewConfigFlags(true)}
	f.config.CacheDir = nil
	*f.config.Timeout = defaultTimeout.String()
	all := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	f.config.AddFlags(all)
	all.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace", "as", "request-timeout"}, flag.Name)
	})
	command.Flags().AddFlagSet(all)
	cobra.CheckErr(errors.Join(
		command.RegisterFlagCompletionFunc("namespace", f.Complete(namespaces)),
		command.RegisterFlagCompletionFunc("context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			raw, _ := f.config.ToRawKubeConfigLoader().RawConfig()
			return slices.Sorted(maps.Keys(raw.Contexts)), cobra.ShellCompDirectiveNoFileComp
		})))
	return f
}

// Namespace is the value of --namespace, which may be empty.
func (f Flags) Namespace() string { return *f.config.Namespace }

// Cluster is a connection to one site.
type Cluster struct {
	client.WithWatch
	// Namespace is that of --namespace or else of the context.
	Namespace string
	// NamespaceGiven is true when it comes from --namespace.
	NamespaceGiven bool
	config         clientcmd.ClientConfig
}

// Connect reads the kubeconfig. It sends nothing yet.
func (f Flags) Connect() (*Cluster, error) {
	loader := f.config.ToRawKubeConfigLoader()
	config, err := loader.ClientConfig()
	// Without a kubeconfig client-go falls back on localhost:8080, where something else may listen.
	if raw, _ := loader.RawConfig(); clientcmd.IsEmptyConfig(err) ||
		err == nil && len(raw.Clusters) == 0 && *f.config.APIServer == "" && config.Host == clientcmd.ClusterDefaults.Server {
		return nil, errors.New("no kubeconfig was found: give --kubeconfig, or set KUBECONFIG")
	}
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	scheme := runtime.NewScheme()
	if err := errors.Join(v1beta1.AddToScheme(scheme), corev1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	c := &Cluster{config: loader, NamespaceGiven: f.Namespace() != ""}
	if c.Namespace, _, err = loader.Namespace(); err != nil {
		return nil, err
	}
	c.WithWatch, err = client.NewWithWatch(config, client.Options{Scheme: scheme, FieldOwner: fieldManager})
	return c, err
}

// Complete turns a query into a completion function, which gives up quickly and quietly.
func (f Flags) Complete(candidates func(context.Context, *Cluster) ([]string, error)) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		*f.config.Timeout = "5s"
		var found []string
		if c, err := f.Connect(); err == nil {
			found, _ = candidates(command.Context(), c)
		}
		found = slices.DeleteFunc(found, func(name string) bool { return !strings.HasPrefix(name, prefix) })
		slices.Sort(found)
		return slices.Compact(found), cobra.ShellCompDirectiveNoFileComp
	}
}

// CompleteArg is Complete for the one argument of a command.
func (f Flags) CompleteArg(candidates func(context.Context, *Cluster) ([]string, error)) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return f.Complete(candidates)(command, args, prefix)
	}
}

func namespaces(ctx context.Context, c *Cluster) ([]string, error) {
	var list corev1.NamespaceList
	err := c.List(ctx, &list)
	var names []string
	for _, namespace := range list.Items {
		names = append(names, namespace.Name)
	}
	return names, err
}

// errNotInstalled means that the cluster does not serve Portolan's API.
var errNotInstalled = errors.New("this cluster does not serve portolan.dev/v1beta1: check --context, or install the chart")

func explained(err error) error {
	if meta.IsNoMatchError(err) {
		return errNotInstalled
	}
	return err
}

// Gslbs lists the Gslbs of a namespace, or of all for an empty one.
func (c *Cluster) Gslbs(ctx context.Context, namespace string) ([]v1beta1.Gslb, error) {
	var list v1beta1.GslbList
	err := c.List(ctx, &list, client.InNamespace(namespace))
	return list.Items, explained(err)
}

// Readable lists the Gslbs of all namespaces. For a user who may not, it lists those of each namespace
// that they can name and read, and returns those namespaces too.
func (c *Cluster) Readable(ctx context.Context) (gslbs []v1beta1.Gslb, only []string, err error) {
	if gslbs, err = c.Gslbs(ctx, ""); !apierrors.IsForbidden(err) {
		return gslbs, nil, err
	}
	candidates, _ := namespaces(ctx, c)
	raw, _ := c.config.RawConfig()
	for _, context := range raw.Contexts {
		if context.Namespace != "" {
			candidates = append(candidates, context.Namespace)
		}
	}
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(append(candidates, c.Namespace)))) {
		switch found, err := c.Gslbs(ctx, namespace); {
		case err == nil:
			gslbs, only = append(gslbs, found...), append(only, namespace)
		case !apierrors.IsForbidden(err):
			return nil, nil, err
		}
	}
	if len(only) == 0 {
		return nil, nil, fmt.Errorf("you may list Gslbs neither in all namespaces nor in %s: name yours with -n", c.Namespace)
	}
	return gslbs, only, nil
}

// Searchable is Readable, unless --namespace names the one place to look.
func (c *Cluster) Searchable(ctx context.Context) (gslbs []v1beta1.Gslb, only []string, err error) {
	if !c.NamespaceGiven {
		return c.Readable(ctx)
	}
	gslbs, err = c.Gslbs(ctx, c.Namespace)
	return gslbs, []string{c.Namespace}, err
}

// Zones lists the GslbZones. Many users may not, which is no error.
func (c *Cluster) Zones(ctx context.Context) (zones []v1beta1.GslbZone, allowed bool, err error) {
	var list v1beta1.GslbZoneList
	if err := c.List(ctx, &list); apierrors.IsForbidden(err) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, explained(err)
	}
	return list.Items, true, nil
}

// ZoneNames lists the names of the GslbZones, for completion.
func ZoneNames(ctx context.Context, c *Cluster) ([]string, error) {
	zones, _, err := c.Zones(ctx)
	var names []string
	for _, z := range zones {
		names = append(names, z.Name)
	}
	return names, err
}
