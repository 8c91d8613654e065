package streamload

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/load"
)

const maxTimeoutSeconds = 259200

// unsupported lists the headers of Doris that would change a load in a way that Doric does not offer.
var unsupported = []string{"temporary_partitions", "negative", "empty_field_as_null"}

// request is what the headers of a load ask for.
type request struct {
	load        load.Spec
	input       input.Spec
	comment     string
	groupCommit bool
}

// properties looks headers up by their names in lower case, which is how they are spelled everywhere else.
func properties(header http.Header) input.Properties {
	lower := make(map[string]string, len(header))
	for name, values := range header {
		lower[strings.ToLower(name)] = values[0]
	}
	lower["compress_type"] = cmp.Or(lower["compress_type"], lower["content-encoding"])
	return func(name string) string { return lower[name] }
}

// parseRequest fills in the label, the comment and the kind of commit even if it fails, since the reply repeats them.
func parseRequest(header http.Header) (*request, error) {
	p := properties(header)
	r := &request{comment: p("comment"), load: load.Spec{Label: p("label"), ID: uuid.NewString(), Streaming: true}}
	var err error
	r.input, err = input.ParseSpec(p)
	err = cmp.Or(err, r.parseTransaction(p), r.load.ParseOptions(p))
	for _, name := range unsupported {
		if value := p(name); value != "" && !strings.EqualFold(value, "false") {
			err = cmp.Or(err, fmt.Errorf("the header %s is not supported", name))
		}
	}
	return r, err
}

func (r *request) parseTransaction(p input.Properties) (err error) {
	spec := &r.load
	if spec.TwoPhase, err = p.Bool("two_phase_commit"); err != nil {
		return err
	}
	switch mode := p("group_commit"); strings.ToLower(mode) {
	case "", "off_mode":
	case "sync_mode", "async_mode":
		// All commits share their syncs, and none is acknowledged before it is visible.
		if r.groupCommit = !spec.TwoPhase && spec.Label == ""; r.groupCommit {
			spec.ID = "group_commit_" + spec.ID
		}
	default:
		return fmt.Errorf("group_commit must be off_mode, sync_mode or async_mode, not %q", mode)
	}
	if text := p("timeout"); text != "" {
		seconds, err := strconv.Atoi(text)
		if err != nil || seconds < 1 || seconds > maxTimeoutSeconds {
			return fmt.Errorf("timeout must be from 1 to %d seconds, not %q", maxTimeoutSeconds, text)
		}
		spec.Timeout = time.Duration(seconds) * time.Second
	}
	return nil
}
