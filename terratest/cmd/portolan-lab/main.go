// Command portolan-lab is behind `make demo` and `make lab`.
package main

import (
	"github.com/spf13/cobra"

	"portolan.dev/portolan/terratest/internal/demo"
	"portolan.dev/portolan/terratest/internal/interruptible"
	"portolan.dev/portolan/terratest/internal/visit"
	"portolan.dev/portolan/terratest/lab"
)

func main() { interruptible.Run(command()) }

func command() *cobra.Command {
	var options lab.Options
	up := &cobra.Command{
		Use: "up", Short: "Start sites to play with, until Ctrl-C", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return demo.Playground(cmd.Context(), cmd.OutOrStdout(), options)
		},
	}
	up.Flags().StringSliceVar(&options.Sites, "sites", []string{"eu", "us"}, "the geo tags of the sites")
	up.Flags().BoolVar(&options.NoPeerKey, "no-peer-key", false, "run without a peer key, so that the sites poll each other")

	root := &cobra.Command{
		Use: "portolan-lab", Short: "Run Portolan sites on the loopback network", SilenceErrors: true, SilenceUsage: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(up, &cobra.Command{
		Use: "demo", Short: "Show a failover and a failback between two sites", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return demo.Run(cmd.Context(), cmd.OutOrStdout()) },
	}, &cobra.Command{
		Use: "watch URL", Short: "Request a URL once a second and show where it is served, until Ctrl-C", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return visit.Watch(cmd.Context(), cmd.OutOrStdout(), args[0])
		},
	})
	return root
}
