// Package jsonpath parses paths into JSON documents, such as $.a."b c"[0].
//
// A load's jsonpaths and SQL's JSON functions share it, so a path means the same in both.
package jsonpath

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Step goes from an object to one of its members, or from an array to one of its items.
type Step struct {
	InArray bool
	Every   bool // It is .* or [*].
	Key     string
	Index   int
}

var errStep = errors.New(`a step is .key, ."key", ['key'], [number], .* or [*]`)

// Parse returns the steps of a path.
func Parse(path string) ([]Step, error) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(path), "$")
	if !ok {
		return nil, fmt.Errorf("JSON path %q does not start with $", path)
	}
	var steps []Step
	for rest != "" && rest != "." {
		var step Step
		if step, rest, ok = cutStep(rest); !ok {
			return nil, fmt.Errorf("JSON path %q: %w", path, errStep)
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func cutStep(path string) (step Step, rest string, ok bool) {
	for _, marks := range [][2]string{{`."`, `"`}, {`["`, `"]`}, {`['`, `']`}} {
		if rest, ok = strings.CutPrefix(path, marks[0]); ok {
			step.Key, rest, ok = strings.Cut(rest, marks[1])
			return step, rest, ok
		}
	}
	if rest, ok = strings.CutPrefix(strings.TrimPrefix(path, "."), "["); ok {
		number, rest, closed := strings.Cut(rest, "]")
		i, err := strconv.Atoi(number)
		return Step{InArray: true, Every: number == "*", Index: i}, rest, closed && (number == "*" || err == nil && i >= 0)
	}
	key, ok := strings.CutPrefix(path, ".")
	if end := strings.IndexAny(key, ".["); end >= 0 {
		key = key[:end]
	}
	if !ok || key == "" {
		return step, "", false
	}
	return Step{Every: key == "*", Key: key}, path[1+len(key):], true
}
