package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/doric-db/doric/internal/client"
	"github.com/doric-db/doric/internal/server/status"
)

type statusCommand struct {
	HTTP  string       `default:"127.0.0.1:8040" placeholder:"ADDR" help:"The node's HTTP address."`
	JSON  bool         `help:"Print JSON."`
	Login client.Login `embed:""`
}

func (s *statusCommand) Run(ctx context.Context) error {
	node, err := client.NewHTTP(s.HTTP, s.Login)
	if err != nil {
		return err
	}
	report, err := fetchStatus(ctx, node)
	if err != nil {
		return err
	}
	if s.JSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	}
	out := newColumns()
	out.printf("Doric %s\n", report.Summary)
	for _, warning := range report.Warnings {
		out.printf("WARNING: %s\n", warning)
	}
	for _, group := range report.Groups {
		out.printf("\n%s\n", group.Title)
		for _, fact := range group.Facts {
			out.printf("  %s\t%s\n", fact.Label, fact.Text)
		}
	}
	out.printf("\nTable\tKeys\tRows\tSize\tTablets\tRowsets\tCompaction score\n")
	for _, t := range report.Tables {
		out.printf("%s\t%s\t%s\t%s\t%d\t%d\t%d\n", printable(t.Database+"."+t.Name), t.Model, humanize.Comma(t.Rows),
			humanize.IBytes(uint64(t.Bytes)), t.Tablets, t.Rowsets, t.CompactionScore)
	}
	return out.Flush()
}

func fetchStatus(ctx context.Context, node *client.HTTP) (*status.Report, error) {
	var report status.Report
	return &report, node.Do(ctx, http.MethodGet, "/api/status", nil, nil, &report)
}

// columns aligns tab-separated text on standard output.
type columns struct{ *tabwriter.Writer }

func newColumns() columns { return columns{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)} }

func (c columns) printf(format string, arguments ...any) {
	_, _ = fmt.Fprintf(c, format, arguments...) // Flush reports a broken output.
}

// printable keeps a user's name for something from driving the terminal.
func printable(name string) string {
	quoted := strconv.QuoteToGraphic(name)
	return quoted[1 : len(quoted)-1]
}
