package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/doric-db/doric/upgrade"
)

type upgradeCommand struct {
	Data    []string `required:"" sep:"none" placeholder:"DIR" help:"A storage root of a stopped Doris 0.10 backend. Repeat it for each disk."`
	DryRun  bool     `help:"Verify every file and print the plan, writing nothing."`
	Mapping string   `type:"existingfile" placeholder:"FILE" help:"Names for the tables: a tablet's ID and DATABASE.TABLE on each line."`
}

func (c *upgradeCommand) Run(ctx context.Context) error {
	options := upgrade.Options{DryRun: c.DryRun}
	if c.Mapping != "" {
		file, err := os.Open(c.Mapping)
		if err != nil {
			return err
		}
		defer file.Close()
		if options.Names, err = upgrade.ReadNames(file); err != nil {
			return fmt.Errorf("%s: %w", c.Mapping, err)
		}
	}
	var bar *progressbar.ProgressBar
	options.Progress = func(dir string, phase upgrade.Phase, done, total int) {
		if done == 1 {
			bar = progressbar.NewOptions(total, progressbar.OptionSetDescription(string(phase)+" "+dir), progressbar.OptionShowCount(),
				progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		_ = bar.Set(done) // A bar that cannot be drawn is no reason to stop.
	}
	reports, err := upgrade.Run(ctx, c.Data, options)
	for _, report := range reports {
		c.print(os.Stdout, report)
	}
	return err
}

func (c *upgradeCommand) print(out io.Writer, report upgrade.Report) {
	switch {
	case report.Found == upgrade.Upgraded:
		fmt.Fprintf(out, "%s is already upgraded; there is nothing to do.\n", report.Dir)
	case report.Found == upgrade.Committed && c.DryRun:
		fmt.Fprintf(out, "%s is upgraded; a run without --dry-run would remove the old names that remain.\n", report.Dir)
	case report.Found == upgrade.Committed:
		fmt.Fprintf(out, "%s was upgraded by an earlier run; the old names that remained are now removed.\n", report.Dir)
	case c.DryRun:
		fmt.Fprintf(out, "Would upgrade %s: %s. Nothing was written.\n", report.Dir, printTablets(out, report))
	default:
		fmt.Fprintf(out, "Upgraded %s: %s.\nThe old metadata is kept under *%s. Next: doric serve --data %[1]s\n",
			report.Dir, printTablets(out, report), upgrade.AsideSuffix)
	}
}

// printTablets prints a line for each tablet, then what needs the operator's eye, and returns the totals.
func printTablets(out io.Writer, report upgrade.Report) string {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "TABLET\tTABLE\tVERSION\tROWSETS\tFILES\tSTORED ROWS\tDELETED\tBYTES")
	var files int
	var bytes int64
	for _, t := range report.Tablets {
		fmt.Fprintf(table, "%d\t%s\t%d\t%d\t%d\t%d\t%d\t%d\n", t.ID, t.Name, t.Version, t.Rowsets, t.Files, t.Rows, t.Deleted, t.Bytes)
		files, bytes = files+t.Files, bytes+t.Bytes
	}
	for _, t := range report.Tablets {
		for _, label := range t.Prepared {
			fmt.Fprintf(table, "%s: a pending load becomes the prepared transaction %s; commit or abort it.\n", t.Name, label)
		}
		for _, c := range t.Widened {
			fmt.Fprintf(table, "%s: column %s becomes %s (nullable: %t), to hold all its stored values.\n", t.Name, c.Name, c.Type, c.Nullable)
		}
		if t.Rewritten {
			fmt.Fprintf(table, "%s: its rows are folded into new files, to keep the NULLs that MIN gave in Doris.\n", t.Name)
		}
	}
	if report.Unlisted > 0 {
		fmt.Fprintf(table, "%d tablet directories are not in Doris's store, and are only kept aside.\n", report.Unlisted)
	}
	return fmt.Sprintf("%d tablets, %d files, %d bytes", len(report.Tablets), files, bytes)
}
