// Command bench times Doric beside DuckDB and ClickHouse on the same data,
// checks that their answers agree, and prints the ratios.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/doric-db/doric/bench/engines"
)

// options are the flags, which a worker process gets as they are.
type options struct {
	dir, suites, engines, only, report, worker string
	rows, seed                                 int
	span, steady                               time.Duration
	earlierPeers, tenth                        bool
}

func main() {
	log.SetFlags(0)
	cache, _ := os.UserCacheDir()
	var o options
	flag.StringVar(&o.dir, "dir", filepath.Join(cache, "doric-bench"), "where data, databases and peers are kept (20 GB at full size)")
	flag.StringVar(&o.suites, "suites", strings.Join(suiteNames(), ","), "what to measure")
	flag.StringVar(&o.engines, "engines", "doric,duckdb,clickhouse", "whom to measure")
	flag.StringVar(&o.only, "only", "", "time only the queries whose names match this regular expression")
	flag.StringVar(&o.report, "report", "", "also write the tables into this page, and the chart beside it")
	flag.IntVar(&o.rows, "rows", 10_000_000, "rows in the main tables; the others scale with it")
	flag.IntVar(&o.seed, "seed", 1, "seed of the generated data")
	flag.DurationVar(&o.span, "span", 3*time.Second, "length of each test of a rate")
	flag.DurationVar(&o.steady, "steady", 0, "have Doric go on with the small commits for this long, and show each tenth")
	flag.BoolVar(&o.earlierPeers, "earlier-peers", false, "while tuning, take the peers' figures from their last run")
	flag.BoolVar(&o.tenth, "tenth", false, "measure at a tenth of the size too, from another seed, and show how Doric's costs grow")
	flag.StringVar(&o.worker, "worker", "", "internal: run ENGINE/SUITE in this process")
	flag.Parse()
	run := o.compare
	if o.worker != "" {
		run = o.work
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// path names something that belongs to this size and seed.
func (o *options) path(parts ...string) string {
	return filepath.Join(o.dir, fmt.Sprintf("%d-%d", o.rows, o.seed), filepath.Join(parts...))
}

func (o *options) compare() (err error) {
	var report report
	report.full, err = o.measureAll(func(*suite) bool { return true })
	if small := *o; o.tenth && err == nil {
		small.rows, small.seed, small.steady = o.rows/10, o.seed+1, 0
		report.tenth, err = small.measureAll(func(s *suite) bool { return !s.fixed })
	}
	if err != nil {
		return err
	}
	fmt.Print(report.tables())
	if err := errors.Join(report.full.disagreements(), report.tenth.disagreements()); err != nil || o.report == "" {
		return err
	}
	return report.publish(o.report)
}

func (o *options) measureAll(wanted func(*suite) bool) (results results, err error) {
	if err := o.install(); err != nil {
		return nil, err
	}
	for name := range strings.SplitSeq(o.suites, ",") {
		s, err := findSuite(name)
		if err == nil && wanted(s) {
			err = o.generate(s.data)
		}
		if err != nil {
			return nil, err
		}
		for engine := range strings.SplitSeq(o.engines, ",") {
			if engine == s.without || !wanted(s) {
				continue
			}
			measures, err := o.measure(engine, s)
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", engine, name, err)
			}
			results.add(s, engine, measures)
		}
	}
	return results, nil
}

// measure runs one suite for one engine in a process of its own, so that peaks of memory are apart.
func (o *options) measure(engine string, s *suite) (measures []measure, err error) {
	saved := o.path("results", engine+"-"+s.name+".json")
	if _, err := os.Stat(saved); err != nil || !o.earlierPeers || engine == engines.Doric {
		if s.after != "" && !slices.Contains(strings.Split(o.suites, ","), s.after) {
			if _, err := os.Stat(o.path("stores", engine, s.after)); err != nil {
				first, _ := findSuite(s.after)
				if _, err := o.measure(engine, first); err != nil {
					return nil, err
				}
			}
		}
		log.Printf("%s: %s", engine, s.name)
		self, _ := os.Executable()
		own := []string{"-worker", engine + "/" + s.name, "-rows", strconv.Itoa(o.rows), "-seed", strconv.Itoa(o.seed), "-steady", o.steady.String()}
		if err := command("", self, slices.Concat(os.Args[1:], own)...); err != nil {
			return nil, err
		}
	}
	text, err := os.ReadFile(saved)
	err = errors.Join(err, json.Unmarshal(text, &measures))
	return measures, err
}

func (o *options) work() error {
	engine, name, _ := strings.Cut(o.worker, "/")
	s, err := findSuite(name)
	if err != nil {
		return err
	}
	r := &run{options: o, engineName: engine}
	if r.only, err = regexp.Compile(o.only); err != nil {
		return err
	}
	store := o.path("stores", engine, s.after)
	if s.after == "" {
		store = o.path("stores", engine, name)
		if err := os.RemoveAll(store); err != nil {
			return err
		}
	}
	syscall.Sync() // Or this engine's syncs would wait for what earlier ones wrote and removed.
	if r.engine, err = engines.Open(engine, store, o.programs()); err != nil {
		return err
	}
	if r.client, err = r.engine.Connect(); err == nil {
		s.run(r)
	}
	if err := errors.Join(err, r.err, r.engine.Close()); err != nil {
		return err
	}
	text, err := json.Marshal(r.measures)
	return errors.Join(err, os.MkdirAll(o.path("results"), 0o755), os.WriteFile(o.path("results", engine+"-"+name+".json"), text, 0o644))
}

// command runs a program in dir, with all its output on standard error.
func command(dir, program string, arguments ...string) error {
	cmd := exec.Command(program, arguments...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(program), err)
	}
	return nil
}
