package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"topiclens/export/compare"
	"topiclens/ui/text"
)

func (a *app) checkCommand() *cobra.Command {
	var paths []string
	var verbose bool
	diff := &cobra.Command{
		Use:   "metadata-diff ACTUAL EXPECTED",
		Short: "Compare two files of proposals by meaning",
		Long:  "Compare two files of proposals by meaning, and exit 1 if they differ.\n\nThe order of lists, systemMetadata and the times of a run do not count.",
		Example: "  topiclens check metadata-diff replayed.json recorded.json\n" +
			`  topiclens check metadata-diff a.json b.json --ignore-path "root[*]['aspect']['json']['customProperties']"`,
		Args: func(command *cobra.Command, args []string) (err error) {
			// DataHub's flag takes a value.
			if len(args) == 3 && command.Flags().Changed("verbose") {
				if verbose, err = strconv.ParseBool(args[2]); err == nil {
					return nil
				}
			}
			if len(args) != 2 {
				return fmt.Errorf("metadata-diff takes two files, and got %d arguments", len(args))
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error { return a.metadataDiff(args[:2], paths, verbose) },
	}
	diff.Flags().StringArrayVar(&paths, "ignore-path", nil, "leave this `PATH` out; it is plain, with [*] for any item, or a regular expression")
	diff.Flags().BoolVarP(&verbose, "verbose", "v", false, "print whole values, and the aspects of added and removed entities")
	return family("check", "Compare outputs", diff)
}

func (a *app) metadataDiff(files, paths []string, verbose bool) error {
	ignored := make([]*compare.Ignored, len(paths))
	for i, path := range paths {
		var err error
		if ignored[i], err = compare.Ignore(path); err != nil {
			return usagef("--ignore-path: %w", err)
		}
	}
	var outputs [2]compare.Output
	for i, name := range files {
		file, err := os.Open(name)
		if err != nil {
			return usagef("cannot read %s: %w; check the name", name, errors.Unwrap(err))
		}
		outputs[i], err = compare.Read(file, ignored)
		if _ = file.Close(); err != nil {
			return usagef("cannot read %s: %w", name, err) // 1 would say that the files differ
		}
	}
	for _, path := range ignored {
		if !path.Used {
			a.warn("--ignore-path " + path.Written + " matches nothing")
		}
	}
	entities := compare.Diff(outputs[0], outputs[1])
	if len(entities) == 0 {
		_, err := fmt.Fprintln(a.Stdout, "PERFECT SEMANTIC MATCH")
		return err
	}
	out := bufio.NewWriter(a.Stdout)
	for i := range entities {
		printEntity(out, &entities[i], verbose)
	}
	return cmp.Or(out.Flush(), errReported)
}

func printEntity(w io.Writer, e *compare.Entity, verbose bool) {
	switch urn := text.Safe(e.URN); {
	case e.Added:
		fmt.Fprintln(w, "Urn added,", urn)
	case e.Removed:
		fmt.Fprintln(w, "Urn removed,", urn)
	default:
		fmt.Fprintf(w, "Urn changed, %s:\n", urn)
	}
	if (e.Added || e.Removed) && !verbose {
		return
	}
	show := text.Safe
	if !verbose {
		show = func(value string) string { return text.Fit(text.Safe(value), 100) }
	}
	for _, d := range e.Differences {
		switch path := text.Safe(d.Path); {
		case d.Expected == "":
			fmt.Fprintf(w, "  + %s: %s\n", path, show(d.Actual))
		case d.Actual == "":
			fmt.Fprintf(w, "  - %s: %s\n", path, show(d.Expected))
		default:
			fmt.Fprintf(w, "  ~ %s: %s, expected %s\n", path, show(d.Actual), show(d.Expected))
		}
	}
}
