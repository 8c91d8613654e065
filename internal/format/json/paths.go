package json

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// node is a place in a document that some path leads to or through.
type node struct {
	id     int
	fields []int // Those whose paths end here.
	keys   map[string]*node
	folded map[string]*node // keys in lower case, where a key may be written in any.
	items  map[int]*node
}

// tree holds the paths of a reader. It never changes once built.
type tree struct{ nodes int }

func (t *tree) newNode() *node {
	t.nodes++
	return &node{id: t.nodes - 1}
}

func child[K comparable](t *tree, children *map[K]*node, key K) *node {
	if *children == nil {
		*children = map[K]*node{}
	}
	if (*children)[key] == nil {
		(*children)[key] = t.newNode()
	}
	return (*children)[key]
}

// addKey makes field the value of a key of root, in any letter case.
func (t *tree) addKey(root *node, key string, field int) {
	n := child(t, &root.keys, key)
	n.fields = append(n.fields, field)
	if root.folded == nil {
		root.folded = map[string]*node{}
	}
	root.folded[strings.ToLower(key)] = n
}

// addPath makes field the value at a path such as $.a."b c"[0].
func (t *tree) addPath(root *node, path string, field int) error {
	rest, ok := strings.CutPrefix(strings.TrimSpace(path), "$")
	if !ok {
		return fmt.Errorf("JSON path %q does not start with $", path)
	}
	n := root
	for rest != "" && rest != "." {
		var err error
		if n, rest, err = t.addStep(n, rest); err != nil {
			return fmt.Errorf("JSON path %q: %w", path, err)
		}
	}
	n.fields = append(n.fields, field)
	return nil
}

var errStep = errors.New(`a step is .key, ."key", ['key'] or [number]; wildcards are not supported`)

func (t *tree) addStep(n *node, path string) (*node, string, error) {
	for _, marks := range [][2]string{{`."`, `"`}, {`["`, `"]`}, {`['`, `']`}} {
		if rest, ok := strings.CutPrefix(path, marks[0]); ok {
			key, rest, closed := strings.Cut(rest, marks[1])
			if !closed {
				return nil, "", errStep
			}
			return child(t, &n.keys, key), rest, nil
		}
	}
	if rest, ok := strings.CutPrefix(strings.TrimPrefix(path, "."), "["); ok {
		number, rest, closed := strings.Cut(rest, "]")
		i, err := strconv.Atoi(number)
		if err != nil || i < 0 || !closed {
			return nil, "", errStep
		}
		return child(t, &n.items, i), rest, nil
	}
	key, ok := strings.CutPrefix(path, ".")
	if end := strings.IndexAny(key, ".["); end >= 0 {
		key = key[:end]
	}
	if !ok || key == "" || key == "*" {
		return nil, "", errStep
	}
	return child(t, &n.keys, key), path[1+len(key):], nil
}
