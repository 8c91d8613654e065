package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/doric-db/doric/engine"
)

type checkCommand struct {
	Data string `default:"./doric-data" placeholder:"DIR" help:"Data directory, which no daemon may be serving."`
}

func (c *checkCommand) Run(ctx context.Context) error {
	report, err := engine.Check(ctx, c.Data, engine.Options{})
	if err != nil {
		return err
	}
	for _, problem := range report.Problems {
		fmt.Println("damaged:", problem)
	}
	for _, name := range report.Orphans {
		fmt.Println("unused, and removed at the next start:", name)
	}
	fmt.Printf("checked %d tables, %d tablets, %d rowsets and %d files: %s rows in %s\n", report.Tables, report.Tablets,
		report.Rowsets, report.Files, humanize.Comma(report.Rows), humanize.IBytes(uint64(report.Bytes)))
	if len(report.Problems) > 0 {
		return fmt.Errorf("found %d problems", len(report.Problems))
	}
	fmt.Println("ok")
	return nil
}
