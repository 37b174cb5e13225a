// Package convert is `portolan convert`: it finds, reads and writes files, and leaves their meaning to k8gb.
package convert

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"portolan.dev/portolan/cmd/portolan/internal/printable"
)

// pruneNotice is no warning, so that --strict can pass: the files are right, and the danger lies in applying them.
const pruneNotice = `note: deleting a k8gb Gslb deletes its embedded Ingress, and these files no longer hold the k8gb Gslbs.
Apply them with pruning off, and prune only once this lists nothing:
  kubectl get gslbs.portolan.dev -A -l portolan.dev/derived-from=k8gb`

type options struct {
	values, inPlace, strict bool
}

// Command returns `portolan convert`.
func Command() *cobra.Command {
	var opts options
	var filenames []string
	command := &cobra.Command{
		Use:   "convert [FILE | FOLDER | -]...",
		Short: "Turn k8gb's manifests or Helm values into Portolan's",
		Long: fmt.Sprintf(`Turn k8gb's manifests or Helm values into Portolan's. It needs no cluster.

It reads YAML and JSON from files, from folders and everything below them, or from standard input, and
prints YAML. Other kinds pass through. Whatever cannot be carried over is named on standard error, with its
file and line. A mistake in any input means that nothing is written.

All inputs together may hold %d MiB.`, maxInputBytes>>20),
		Example: `  portolan convert gslb.yaml
  portolan convert --in-place apps/
  kubectl get gslbs.k8gb.io -A -o yaml | portolan convert
  helm get values k8gb -n k8gb -o yaml | portolan convert --values`,
		SilenceUsage: true,
		RunE: func(command *cobra.Command, paths []string) error {
			if paths = slices.Concat(filenames, paths); len(paths) == 0 {
				if file, ok := command.InOrStdin().(*os.File); ok && term.IsTerminal(int(file.Fd())) {
					return errors.New("give a file or a folder, or pipe manifests in")
				}
				paths = []string{standardInput}
			}
			return run(opts, paths, command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.StringArrayVarP(&filenames, "filename", "f", nil, "a file or a folder to read, as with kubectl; the same as an argument")
	flags.BoolVar(&opts.values, "values", false, "read the input as Helm values, even if it does not look like them")
	flags.BoolVar(&opts.inPlace, "in-place", false, "rewrite the files that change, in their own format, and print nothing")
	flags.BoolVar(&opts.strict, "strict", false, "fail, and write nothing, if there is any warning")
	return command
}

func run(opts options, paths []string, stdin io.Reader, stdout, stderr io.Writer) error {
	if opts.inPlace && slices.Contains(paths, standardInput) {
		return errors.New("--in-place needs files, not standard input")
	}
	files, err := readAll(paths, stdin)
	if err != nil {
		return err
	}
	var mistakes []error
	for _, file := range files {
		mistakes = append(mistakes, file.convert(opts))
	}
	if err := errors.Join(mistakes...); err != nil {
		return err
	}
	var output []byte
	if !opts.inPlace {
		if output, err = stream(files); err != nil {
			return err
		}
	}
	warnings := 0
	for _, file := range files {
		for _, warning := range file.warnings {
			fmt.Fprintln(stderr, "warning:", printable.Line(warning))
			warnings++
		}
	}
	if opts.strict && warnings > 0 {
		return errors.New("nothing was written, because of --strict and the warnings above")
	}
	if !slices.ContainsFunc(files, (*file).changed) {
		fmt.Fprintln(stderr, "found nothing of k8gb's to convert")
	}
	if !opts.inPlace {
		_, err = stdout.Write(output)
		return err
	}
	if err := rewrite(files); err != nil {
		return err
	}
	if slices.ContainsFunc(files, func(f *file) bool { return f.embedsIngress }) {
		fmt.Fprintln(stderr, pruneNotice)
	}
	return nil
}
