// Command contour is Portolan's controller with one more routing kind, Contour's HTTPProxy.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"portolan.dev/portolan/controllers"
	"portolan.dev/portolan/refresolver/builtin"
)

func main() {
	command, err := newCommand()
	if err == nil {
		err = command.Execute()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

// newCommand keeps `controller` as a subcommand, so that the chart's arguments work unchanged.
func newCommand() (*cobra.Command, error) {
	registry, err := builtin.Registry(resolver{})
	if err != nil {
		return nil, err
	}
	root := &cobra.Command{Use: "portolan-contour", SilenceErrors: true}
	root.AddCommand(controllers.Command(registry))
	return root, nil
}
