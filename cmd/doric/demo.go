package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/client"
	"github.com/doric-db/doric/internal/node"
	"github.com/doric-db/doric/internal/server/streamload"
)

type demoCommand struct {
	Flags nodeFlags `embed:""`
	Rows  int       `default:"1000000" help:"Rows to generate."`
}

const demoTable = `CREATE TABLE IF NOT EXISTS demo.visits (
	site INT NOT NULL, at DATETIME NOT NULL, visitor BIGINT NOT NULL, country VARCHAR(2) NOT NULL,
	page VARCHAR(40) NOT NULL, status SMALLINT NOT NULL, millis INT NOT NULL, spent DECIMAL(9,2)
) DUPLICATE KEY(site, at) DISTRIBUTED BY HASH(site) BUCKETS 2`

var demoQueries = []string{
	"SELECT COUNT(*) AS visits, COUNT(DISTINCT visitor) AS visitors, SUM(spent) AS spent FROM visits",
	"SELECT country, COUNT(*) AS visits, ROUND(AVG(millis), 1) AS millis FROM visits GROUP BY country ORDER BY visits DESC LIMIT 3",
	"SELECT page, COUNT(*) AS errors FROM visits WHERE status >= 500 AND page LIKE '/shop/%' GROUP BY page ORDER BY errors DESC, page LIMIT 3",
	"SELECT at, page, millis FROM visits WHERE site = 7 ORDER BY millis DESC, at LIMIT 3",
}

func (d *demoCommand) Run(ctx context.Context) error {
	if d.Flags.Data == "" {
		dir, err := os.MkdirTemp("", "doric-demo-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		d.Flags.Data = dir
	}
	d.Flags.Set = append([]string{"sys_log_level=WARNING"}, d.Flags.Set...)
	return d.Flags.serve(ctx, func(n *node.Node) error {
		if err := d.show(ctx, n); ctx.Err() == nil {
			return err
		}
		return nil
	})
}

// show uses the node as any client would, over its HTTP front.
func (d *demoCommand) show(ctx context.Context, n *node.Node) error {
	api, err := client.NewHTTP(n.HTTPAddr(), client.Login{User: auth.Root, Password: os.Getenv(rootPasswordVariable)})
	if err != nil {
		return err
	}
	if err := d.load(ctx, api); err != nil {
		return err
	}
	for _, query := range demoQueries {
		if err := showQuery(ctx, api, query); err != nil {
			return err
		}
	}
	report, err := fetchStatus(ctx, api)
	if err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(n.MySQLAddr())
	out := newColumns()
	out.printf("\ndoris_be_all_rowsets_num\t%d\ndoris_be_rowset_count_generated_and_in_use\t%d\ndoris_be_unused_rowsets_count\t%d\n",
		report.Rowsets, report.RowsetsInUse, report.UnusedRowsets)
	out.printf("\nServing until Ctrl-C. Try:\n  doric sql --mysql %s 'SELECT * FROM demo.visits LIMIT 5'\n  mysql -h %s -P %s -u root demo\n  http://%s/\n",
		n.MySQLAddr(), host, port, n.HTTPAddr())
	return out.Flush()
}

func (d *demoCommand) load(ctx context.Context, api *client.HTTP) error {
	for _, statement := range []string{"CREATE DATABASE IF NOT EXISTS demo", demoTable} {
		if err := api.Exec(ctx, statement); err != nil {
			return err
		}
	}
	rows := visits(d.Rows)
	var reply streamload.Reply
	if err := api.Do(ctx, http.MethodPut, "/api/demo/visits/_stream_load", nil, bytes.NewReader(rows), &reply); err != nil {
		return err
	}
	if reply.Status != streamload.StatusSuccess {
		return fmt.Errorf("the load failed: %s", reply.Message)
	}
	fmt.Printf("Loaded %s rows (%s of text) into demo.visits in %d ms.\n",
		humanize.Comma(reply.NumberLoadedRows), humanize.Bytes(uint64(len(rows))), reply.LoadTimeMs)
	return nil
}

// visits makes up a web log, as tab-separated text.
func visits(rows int) (text []byte) {
	r := rand.New(rand.NewPCG(1, 1))
	countries, sections := strings.Fields("US IN BR DE GB JP FR ID CA MX"), strings.Fields("shop blog docs help")
	skewed := func(n int) int { return r.IntN(1 + r.IntN(n)) }
	start := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	for i := range rows {
		status, spent := 200, `\N`
		switch chance := r.IntN(100); {
		case chance == 0:
			status = 503
		case chance < 5:
			spent = fmt.Sprintf("%.2f", r.ExpFloat64()*40)
		}
		text = fmt.Appendf(text, "%d\t%s\t%d\t%s\t/%s/%d\t%d\t%d\t%s\n", skewed(100), start.Add(time.Duration(i)*time.Second).Format(time.DateTime),
			skewed(200_000), countries[skewed(len(countries))], sections[skewed(len(sections))], skewed(500), status, 1+int(r.ExpFloat64()*80), spent)
	}
	return text
}

func showQuery(ctx context.Context, api *client.HTTP, query string) error {
	start := time.Now()
	result, err := api.Query(ctx, "demo", query)
	if err != nil {
		return err
	}
	out := newColumns()
	out.printf("\n> %s\n", query)
	for _, row := range append([][]string{result.Columns}, result.Rows...) {
		out.printf("  %s\n", strings.Join(row, "\t"))
	}
	out.printf("  (%.1f ms)\n", time.Since(start).Seconds()*1e3)
	return out.Flush()
}
