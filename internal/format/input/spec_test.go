package input

import (
	"bytes"
	"io"
	"os"
	"testing"
)

func TestParseDelimiter(t *testing.T) {
	for text, want := range map[string]string{
		`\x01`: "\x01", `\x0102`: "\x01\x02", `\X01\x0a`: "\x01\n", `\t`: "\t", `\r\n`: "\r\n", `\\t`: `\t`, `\q`: `\q`, `a\x01`: `a\x01`,
	} {
		if got, err := ParseDelimiter(func(string) string { return text }, "d"); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestSpoolLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	for _, size := range []int{0, maxBuffered - 1, maxBuffered, 2*maxBuffered + 1} {
		want := bytes.Repeat([]byte("0123456"), size/7+1)[:size]
		spooled, err := Spool(bytes.NewReader(want), dir)
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(spooled)
		if names, _ := os.ReadDir(dir); err != nil || !bytes.Equal(got, want) || len(names) > 0 || spooled.Close() != nil {
			t.Errorf("%d bytes: got %d, %v, and files %v", size, len(got), err, names)
		}
	}
}
