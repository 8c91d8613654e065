package importer

import (
	"io"
	"strings"
	"testing"

	"github.com/doric-db/doric/internal/format/infer"
	"github.com/doric-db/doric/internal/query/sql"
)

// FuzzExamine takes any text as far as the node: it is refused, or gives a table's definition that parses.
func FuzzExamine(f *testing.F) {
	for _, seed := range []string{
		"id,name\n1,\"a, b\"\n", "sep=;\rTitle\r\rday;n\r31.1.2024;1.234,5\rTotal;1\r", "a, b\n1, 2\n", "\xff\xfea\x00\n\x001\x00",
		`{"a":[1],"b":{"c":1}}` + "\n" + `{"A":null}`, `[{"":"2024-01-31"}]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		im := &importer{Options: &Options{Create: true}, Streams: Streams{Err: io.Discard}, target: table{database: "d", name: "t"}}
		in, err := openFile("-", im.Options, strings.NewReader(text))
		if err != nil {
			return
		}
		defer in.close()
		if im.examine(t.Context(), in) != nil || infer.Settle(im.target.profiles, im.conventions()) != nil || im.inferTypes([]*file{in}) != nil {
			return
		}
		if tidier := im.newTidier(in); tidier != nil {
			if err := tidier.write(t.Context(), io.Discard, io.Discard); err != nil {
				t.Fatalf("a file that was examined cannot be sent: %v", err)
			}
		}
		definition, err := im.definition()
		if err == nil && len(im.target.columns) > 0 && len(text) <= sql.MaxNameLength {
			_, err = sql.Parse(definition)
		}
		if err != nil {
			t.Fatalf("%s: %v", definition, err)
		}
	})
}
