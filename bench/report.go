package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// report is the results at the size asked for and, if they were taken, at a tenth of it.
type report struct{ full, tenth results }

func times(ratio float64) string {
	if ratio == 0 {
		return ""
	}
	return fmt.Sprintf("%.2fx", ratio)
}

func table(title string, rows, tenth []row) string {
	heads := []string{"Measure", "Doric", "DuckDB", "ClickHouse", "Doric is better by"}
	if len(tenth) > 0 {
		heads = append(heads, "At a tenth", "Growth")
	}
	text := "### " + title + "\n\n| " + strings.Join(heads, " | ") + " |\n| --- |" + strings.Repeat(" --: |", len(heads)-1) + "\n"
	for _, r := range rows {
		cells := make([]string, len(heads))
		copy(cells, []string{r.name, r.cells[0], r.cells[1], r.cells[2], times(r.ratio)})
		if i := slices.IndexFunc(tenth, func(small row) bool { return small.name == r.name }); i >= 0 {
			cells[5], cells[6] = times(tenth[i].ratio), fmt.Sprintf("%.1f", r.cost/tenth[i].cost)
		}
		text += "| " + strings.Join(cells, " | ") + " |\n"
	}
	return text + "\n"
}

func rowsOf(lines []*line) (rows []row) {
	for _, l := range lines {
		rows = append(rows, l.row())
	}
	return rows
}

func (r report) tables() string {
	var all, allSmall []row
	var details string
	for _, s := range suites {
		queries, summary := r.full.split(s)
		smallQueries, smallSummary := r.tenth.split(s)
		if all, allSmall = append(all, summary...), append(allSmall, smallSummary...); len(queries) > 0 {
			details += table(s.title, rowsOf(queries), rowsOf(smallQueries))
		}
	}
	return table("Summary", all, allSmall) + details
}

// publish replaces all that follows a page's "## Figures" heading, and draws the chart beside the page.
func (r report) publish(page string) error {
	const heading = "## Figures\n\n"
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	var headline []row
	for _, s := range suites {
		if _, summary := r.full.split(s); s.without == "" {
			headline = append(headline, slices.DeleteFunc(summary, func(r row) bool {
				return strings.HasSuffix(r.name, "1 at once") || strings.HasSuffix(r.name, "memory") && !strings.HasPrefix(r.name, "CSV")
			})...)
		}
	}
	prose, _, _ := strings.Cut(string(text), heading)
	return errors.Join(os.WriteFile(page, []byte(prose+heading+strings.TrimSuffix(r.tables(), "\n")), 0o644),
		os.WriteFile(strings.TrimSuffix(page, filepath.Ext(page))+".svg", []byte(chart(headline)), 0o644))
}
