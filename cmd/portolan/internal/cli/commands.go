// Package cli holds the commands for operators and app teams. They need only the user's own kubeconfig.
package cli

import (
	"github.com/spf13/cobra"

	"portolan.dev/portolan/cmd/portolan/internal/cli/internal/doctor"
	"portolan.dev/portolan/cmd/portolan/internal/cli/internal/explain"
	"portolan.dev/portolan/cmd/portolan/internal/cli/internal/move"
	"portolan.dev/portolan/cmd/portolan/internal/cli/internal/status"
	"portolan.dev/portolan/refresolver"
)

// Commands returns status, explain, doctor, drain, undrain and failback.
// An error of theirs that has an ExitCode method names the exit status.
func Commands(registry *refresolver.Registry) []*cobra.Command {
	return []*cobra.Command{
		status.Command(), explain.Command(registry), doctor.Command(), move.Drain(), move.Undrain(), move.Failback(),
	}
}
