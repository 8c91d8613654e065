package config

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"

	"github.com/doric-db/doric/filecache/blockcache"
)

// cachePaths is Doris's list of directories. Its query_limit is a tuning hint, and is ignored.
var cachePaths = syntax[[]blockcache.Dir]{"string", func(text string) (dirs []blockcache.Dir, err error) {
	if text == "" {
		return nil, nil
	}
	malformed := errors.New(`want [{"path":"DIR","total_size":BYTES}, ...], with each directory once and each size above 0`)
	if json.Unmarshal([]byte(text), &dirs) != nil {
		return nil, malformed
	}
	for i, d := range dirs {
		dirs[i].Path = filepath.Clean(d.Path)
		if d.Path == "" || d.Limit <= 0 || d.Limit > 1<<56 || slices.ContainsFunc(dirs[:i], func(other blockcache.Dir) bool { return other.Path == dirs[i].Path }) {
			return nil, malformed
		}
	}
	return dirs, nil
}}
