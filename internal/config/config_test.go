package config

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var update = flag.Bool("update", false, "rewrite the table in docs/configuration.md")

func TestReferenceIsCurrent(t *testing.T) {
	const path, header = "../../docs/configuration.md", "| Setting | Default | Live | Meaning |\n| --- | --- | --- | --- |\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want, _, _ := strings.Cut(string(page), header)
	want += header
	for _, e := range New().Entries() {
		initial, live := "", ""
		if e.Value != "" {
			initial = "`" + e.Value + "`"
		}
		if e.Mutable {
			live = "yes"
		}
		want += fmt.Sprintf("| `%s` | %s | %s | %s |\n", e.Name, initial, live, e.Doc)
	}
	if *update {
		err = os.WriteFile(path, []byte(want), 0o644)
	} else if string(page) != want {
		err = errors.New("the page is out of date: run go generate ./internal/config")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestBadValuesSayWhy(t *testing.T) {
	f := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	c := New()
	f(c.Set("mem_limt", "1G"), "did you mean mem_limit?")
	f(c.Set("colour", "red"), "lists them all")
	f(c.Set("mem_limit", "lots"), "512M")
	f(c.Set("mem_limit", "120%"), "percentage")
	f(c.Set("disable_auto_compaction", "yes"), "true or false")
	f(c.Set("unused_rowset_monitor_interval", "0"), "from 1 to")
	f(c.Set("storage_root_path", "/a;/b"), "one directory")
	f(c.Update("mem_limit", "1G"), "cannot change")
}

func TestReadsARealBeConf(t *testing.T) {
	t.Setenv("DORIS_HOME", "/srv")
	path := filepath.Join(t.TempDir(), "be.conf")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("\ufeff# comment\r\nJAVA_OPTS=\"-Xlog:${UNSET_HERE}\"\r\nmem_limit = 1G\r\n mem_limit=1.5gb \r\n\r\nstorage_root_path = ${DORIS_HOME}/storage,medium:ssd;\r\nsys_log_level = WARNING")
	c := New()
	ignored, err := c.Read(path)
	if err != nil || len(ignored) != 1 || MemLimit.In(c).Of(0) != 3<<29 || DataDir.In(c) != "/srv/storage" || LogLevel.In(c).String() != "WARN" {
		t.Fatalf("got %v, %v, %v", c.Entries(), ignored, err)
	}
	write("\nstorage_root_path = ${UNSET_HERE}")
	if _, err := c.Read(path); err == nil || !strings.Contains(err.Error(), "be.conf:2: ${UNSET_HERE}") {
		t.Fatalf("got %v", err)
	}
}

func TestPersistedValuesOutlastARestart(t *testing.T) {
	dir, c := t.TempDir(), New()
	for _, change := range [][2]string{{SweepInterval.Name(), "5"}, {MaxRowsets.Name(), "9"}, {SweepInterval.Name(), "7"}} {
		if err := errors.Join(c.Update(change[0], change[1]), c.Persist(dir, change[0])); err != nil {
			t.Fatal(err)
		}
	}
	next := New()
	if _, err := next.Read(filepath.Join(dir, PersistedFile)); err != nil || SweepInterval.In(next) != 7*time.Second || MaxRowsets.In(next) != 9 {
		t.Fatalf("got %v, %v", next.Entries(), err)
	}
}

// FuzzFile reads any text. Whatever it accepts, it shows in a form that it accepts again.
func FuzzFile(f *testing.F) {
	f.Add("\ufeff# note\nmem_limit = 1.5GiB\r\nJAVA_OPTS=\"-Xmx1g\"\nsys_log_level=warning\nstorage_root_path = /a,medium:ssd;")
	f.Add(`file_cache_path = [{"path":"/c","total_size":9}]` + "\nwrite_buffer_size=${UNSET_IN_THIS_TEST}")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		path, c := filepath.Join(dir, "be.conf"), New()
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := c.Read(path); err != nil {
			return
		}
		again := New()
		for _, e := range c.Entries() {
			if err := again.Set(e.Name, e.Value); err != nil {
				t.Errorf("what it shows cannot be set: %v", err)
			}
		}
		if limit := MemLimit.In(c).Of(1 << 40); limit < 0 {
			t.Errorf("mem_limit is %d", limit)
		}
	})
}
