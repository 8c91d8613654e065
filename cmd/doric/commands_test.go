package main

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestDemo(t *testing.T) {
	d := start(t, doric(t, append([]string{"demo", "--rows", "20000", "--set", "sys_log_level=INFO"}, freePorts...)...))
	d.awaitOutput(`(?s)Loaded 20,000 rows.*  20000 .*doris_be_unused_rowsets_count +0.*Serving until`)
	d.expect("SELECT COUNT(*) FROM demo.visits", "20000")
	dir := d.awaitOutput(`data=(\S+)`)[1]
	d.stop(syscall.SIGINT)
	if _, err := os.Stat(dir); err == nil {
		t.Errorf("%s was left behind", dir)
	}
}

func TestOperatorCommands(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a, b; c")
	d := startDaemon(t, dir)
	d.exec("CREATE DATABASE shop", "CREATE TABLE shop.items (k INT, s STRING) DISTRIBUTED BY HASH(k) BUCKETS 1",
		"INSERT INTO shop.items VALUES (1, 'a'), (2, NULL)", "ADMIN COMPACT TABLE shop.items")
	expectRun(t, doric(t, "status", "--http", d.http), true, "shop.items  duplicate  2 ", "Unused, awaiting GC")
	expectRun(t, doric(t, "status", "--http", d.http, "--json"), true, `"name": "items"`, `"rowsets": 1,`)
	expectRun(t, doric(t, append([]string{"serve", "--data", dir}, freePorts...)...), false, "another doric")
	expectRun(t, doric(t, "check", "--data", dir), false, "another doric")
	expectRun(t, doric(t, "serve", "--data", t.TempDir(), "--http", d.http), false, "already in use; --http chooses another")
	expectRun(t, doric(t, "serve", "--data", t.TempDir(), "--set", "mem_limt=1G"), false, "did you mean mem_limit?")

	// A load that is cut off by the stop leaves nothing.
	body, sender := io.Pipe()
	defer sender.Close()
	go func() { _, _ = d.load(t.Context(), "shop.items", body) }()
	_, _ = io.WriteString(sender, "3\tcut\n")
	for d.metric("doris_be_stream_load_pipe_count") == 0 {
		d.exec("SELECT SLEEP(0.01)")
	}
	d.stop(syscall.SIGTERM)
	expectRun(t, doric(t, "status", "--http", d.http), false, "no node answers")
	expectRun(t, doric(t, "check", "--data", dir), true, "2 rows", "ok")

	segments, _ := filepath.Glob(filepath.Join(dir, "segments", "*_0.dat"))
	expectRun(t, doric(t, "inspect", segments[0]), true, "2 rows", "text  1 ")
	data, err := os.ReadFile(segments[0])
	must(t, err)
	data[len(data)/2] ^= 1
	must(t, os.WriteFile(segments[0], data, 0o600))
	expectRun(t, doric(t, "check", "--data", dir), false, filepath.Base(segments[0]))
	expectRun(t, doric(t, "inspect", segments[0]), false, "corrupt")
}

func TestPasswordAndTLS(t *testing.T) {
	dir := t.TempDir()
	// It is refused before anything listens.
	expectRun(t, doric(t, "serve", "--data", dir, "--http", "0.0.0.0:0"), false, "DORIC_ROOT_PASSWORD")

	issuer := httptest.NewTLSServer(nil) // Only for its certificate, which names 127.0.0.1.
	issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	must(t, err)
	pair := filepath.Join(t.TempDir(), "pair.pem")
	must(t, os.WriteFile(pair, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	serve := func(password string, flags ...string) *daemon {
		t.Setenv(rootPasswordVariable, password)
		flags = append(flags, "--data", dir, "--set", "ssl_certificate_path="+pair, "--set", "ssl_private_key_path="+pair)
		return start(t, doric(t, append(append([]string{"serve"}, flags...), freePorts...)...))
	}
	serve("first").stop(syscall.SIGTERM)

	d := serve("ignored")
	for _, command := range [][]string{{"sql", "SELECT 1", "--mysql", d.mysql}, {"status", "--http", d.http}} {
		expectRun(t, doric(t, append(command, "--tls-ca", pair, "--password", "first")...), true)
		expectRun(t, doric(t, append(command, "--tls-ca", pair, "--password", "ignored")...), false, "denied")
		expectRun(t, doric(t, append(command, "--tls", "--password", "first")...), false, "certificate")
		expectRun(t, doric(t, append(command, "--password", "first")...), false)
	}
	d.stop(syscall.SIGTERM)

	d = serve("second", "--reset-root-password")
	expectRun(t, doric(t, "status", "--http", d.http, "--tls-ca", pair, "--password", "second"), true)
	if strings.Contains(d.log.String(), "second") {
		t.Errorf("the password is in the log:\n%s", d.log.String())
	}
}

func TestManyTabletsWithFewDescriptors(t *testing.T) {
	const rows = 120_000
	t.Setenv(descriptorsVar, "240")
	d := startDaemon(t, t.TempDir())
	d.exec("CREATE DATABASE d", "CREATE TABLE d.t (k INT, v BIGINT) DUPLICATE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 1200")
	_, err := d.load(t.Context(), "d.t", lines(rows, func(dst []byte, i int) []byte { return fmt.Appendf(dst, "%d\t%d", i, i) }))
	must(t, err)
	d.exec("ADMIN COMPACT TABLE d.t") // Gives each tablet a file.
	d.expect("SELECT SUM(k % 2 + v) FROM d.t", fmt.Sprint(rows*rows/2))
	if handles := d.metric("doris_be_file_cache_segment_reader_cache_size"); handles == 0 || handles > 80 {
		t.Errorf("%g handles are cached", handles)
	}
}
