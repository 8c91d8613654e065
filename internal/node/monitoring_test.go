package node_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/doric-db/doric/filecache/objstore/s3test"
	"github.com/doric-db/doric/internal/node/nodetest"
)

//go:generate go test -run TestMetricsPageIsCurrent -update

var update = flag.Bool("update", false, "rewrite the table in docs/metrics.md")

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestMetricsPageIsCurrent(t *testing.T) {
	const path, header = "../../docs/metrics.md", "| Metric | Kind | Labels | Counts |\n| --- | --- | --- | --- |\n"
	_, scrape := nodetest.Start(t).Request(http.MethodGet, "/metrics", "")
	page := readFile(t, path)
	want, _, _ := strings.Cut(page, header)
	want += header
	for _, m := range regexp.MustCompile(`# HELP (doris_\w+) (.*)\n# TYPE \w+ (\w+)\n(.*)`).FindAllStringSubmatch(scrape, -1) {
		var labels []string
		for _, label := range regexp.MustCompile(`[{,](\w+)="`).FindAllStringSubmatch(m[4], -1) {
			labels = append(labels, label[1])
		}
		want += fmt.Sprintf("| `%s` | %s | %s | %s |\n", m[1], m[3], strings.Join(labels, ", "), m[2])
	}
	if *update {
		writeFile(t, path, want)
	} else if page != want {
		t.Error("the page is out of date: run go generate ./internal/node")
	}
}

func TestDashboardAndAlertsNameRealMetrics(t *testing.T) {
	n := nodetest.Start(t)
	names := regexp.MustCompile(`doris_\w+`).FindAllString(readFile(t, "../../deploy/grafana-dashboard.json")+readFile(t, "../../deploy/prometheus-alerts.yml"), -1)
	if len(names) == 0 {
		t.Fatal("found no metric names")
	}
	for _, name := range names {
		n.Metric(name)
	}
}

func TestPrometheusAnswersEveryDashboardQuery(t *testing.T) {
	dir, address := t.TempDir(), fmt.Sprint("127.0.0.1:", s3test.FreePorts(t, 1)[0])
	settings := filepath.Join(dir, "prometheus.yml")
	prometheus := nodetest.Program(t, "prometheus", "--config.file", settings, "--storage.tsdb.path", dir, "--web.listen-address", address)
	n := nodetest.Start(t)
	writeFile(t, settings, fmt.Sprintf("scrape_configs: [{job_name: doric, scrape_interval: 200ms, static_configs: [{targets: [%q]}]}]", n.HTTPAddr()))
	if err := prometheus.Start(); err != nil {
		t.Fatal(err)
	}
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(readFile(t, "../../deploy/grafana-dashboard.json")), &dashboard); err != nil {
		t.Fatal(err)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			query := strings.NewReplacer("$instance", ".+", "$__rate_interval", "1m").Replace(target.Expr)
			n.Await("an answer to "+query, func() bool {
				response, err := http.Get("http://" + address + "/api/v1/query?query=" + url.QueryEscape(query))
				if err != nil {
					return false
				}
				defer response.Body.Close()
				var reply struct {
					Data struct{ Result []json.RawMessage }
				}
				return json.NewDecoder(response.Body).Decode(&reply) == nil && len(reply.Data.Result) > 0
			})
		}
	}
}

func TestStatusPageInABrowser(t *testing.T) {
	browser := nodetest.Program(t, "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir="+t.TempDir(), "--virtual-time-budget=2500", "--dump-dom")
	if os.Geteuid() == 0 {
		browser.Args = append(browser.Args, "--no-sandbox")
	}
	n := nodetest.Start(t)
	n.Exec("CREATE TABLE `<img src=x>` (k INT) DISTRIBUTED BY HASH(k) BUCKETS 1", "INSERT INTO `<img src=x>` VALUES (1), (2)")
	browser.Args = append(browser.Args, "http://"+n.HTTPAddr()+"/")
	page, err := browser.Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"test.&lt;img src=x&gt;</a>", "<polyline", "Unused, awaiting GC", `<span class="inline" title=`} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page lacks %s:\n%s", want, page)
		}
	}
}
