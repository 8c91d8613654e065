package json

import (
	"fmt"
	"strings"

	"github.com/doric-db/doric/internal/format/jsonpath"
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
	steps, err := jsonpath.Parse(path)
	if err != nil {
		return err
	}
	n := root
	for _, step := range steps {
		switch {
		case step.Every:
			return fmt.Errorf("JSON path %q: a load takes no wildcards; load the whole value, and use json_extract in columns", path)
		case step.InArray:
			n = child(t, &n.items, step.Index)
		default:
			n = child(t, &n.keys, step.Key)
		}
	}
	n.fields = append(n.fields, field)
	return nil
}
