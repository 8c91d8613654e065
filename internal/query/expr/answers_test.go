package expr_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
)

func answer(text string) (string, error) {
	parsed, err := sql.ParseExpr(text)
	if err != nil {
		return "", err
	}
	e, err := plan.BindScalar(parsed, nil, &expr.Env{Zone: time.FixedZone("", 3600), Now: time.Unix(1e9, 0)})
	if err != nil {
		return "", err
	}
	v, err := expr.Evaluate(e)
	if err != nil {
		return "", err
	}
	return columntest.Texts(v)[0], v.Check()
}

func TestAnswers(t *testing.T) {
	script, err := os.ReadFile("testdata/answers.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(string(script), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		text, want, _ := strings.Cut(line, " => ")
		got, err := answer(text)
		message, fails := strings.CutPrefix(want, "error: ")
		if fails != (err != nil) || fails && !strings.Contains(err.Error(), message) || !fails && got != want {
			t.Errorf("%s: got %q, %v; want %s", text, got, err, want)
		}
	}
}
