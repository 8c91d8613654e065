package fileset

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Limits on a pattern.
const (
	MaxFiles        = 100_000
	maxAlternatives = 10_000
	maxPatternBytes = 4096
)

// Glob returns the names that a pattern gives, in order. It knows *, ?, [a-z], {a,b}, {1..9},
// and ** for any depth of folders. Wildcards pass over names that start with a dot or an
// underscore, which is how Hadoop marks what is not data. A name with no wildcard need not exist.
func Glob(ctx context.Context, fsys FS, pattern string) ([]string, error) {
	if len(pattern) > maxPatternBytes {
		return nil, fmt.Errorf("the path is longer than %d bytes", maxPatternBytes)
	}
	alternatives, err := expandBraces(pattern)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, alternative := range alternatives {
		found := []string{"."}
		parts := strings.Split(path.Clean(alternative), "/")
		if parts[len(parts)-1] == "**" {
			parts = append(parts, "*")
		}
		for i, part := range parts {
			if found, err = descend(ctx, fsys, found, part, i < len(parts)-1); err != nil {
				return nil, err
			}
		}
		if names = append(names, found...); len(names) > MaxFiles {
			return nil, errTooMany
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

var errTooMany = fmt.Errorf("the path matches more than %d files or folders", MaxFiles)

// descend returns what one part of a pattern matches in some folders.
func descend(ctx context.Context, fsys FS, folders []string, part string, wantFolders bool) (found []string, _ error) {
	for i := 0; i < len(folders); i++ {
		if !strings.ContainsAny(part, `*?[\`) {
			found = append(found, path.Join(folders[i], part))
			continue
		}
		entries, err := fsys.List(ctx, folders[i])
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			base := path.Base(e.Name)
			matches, err := path.Match(part, base)
			hidden := base[0] != part[0] && (base[0] == '.' || base[0] == '_' && !strings.Contains(base, "="))
			switch {
			case err != nil:
				return nil, fmt.Errorf("%q: %w", part, err)
			case !matches || hidden || e.IsFolder != wantFolders:
			case part != "**":
				found = append(found, e.Name)
			case !e.IsLink: // Links can form circles.
				folders = append(folders, e.Name)
			}
		}
		if max(len(found), len(folders)) > MaxFiles {
			return nil, errTooMany
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	if part == "**" {
		slices.Sort(folders)
		return slices.Compact(folders), nil
	}
	return found, nil
}

// expandBraces expands each pair of braces, the innermost first.
func expandBraces(pattern string) (done []string, _ error) {
	for todo := []string{pattern}; len(todo) > 0; {
		pattern, todo = todo[len(todo)-1], todo[:len(todo)-1]
		end := strings.IndexByte(pattern, '}')
		start := strings.LastIndexByte(pattern[:max(end, 0)], '{')
		if start < 0 {
			done = append(done, pattern)
			continue
		}
		for _, choice := range choices(pattern[start+1 : end]) {
			todo = append(todo, pattern[:start]+choice+pattern[end+1:])
		}
		if len(todo)+len(done) > maxAlternatives {
			return nil, fmt.Errorf("the braces in the path give more than %d alternatives", maxAlternatives)
		}
	}
	return done, nil
}

// choices lists what stands between braces. A range keeps the leading zeros of its start.
func choices(list string) (all []string) {
	for item := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(item, "..")
		low, lowErr := strconv.ParseUint(from, 10, 63)
		high, highErr := strconv.ParseUint(to, 10, 63)
		if lowErr != nil || highErr != nil || low > high {
			all = append(all, item)
			continue
		}
		for n := low; n <= high && len(all) <= maxAlternatives; n++ {
			all = append(all, fmt.Sprintf("%0*d", len(from), n))
		}
	}
	return all
}

// Partition is a folder named key=value on the way to a file.
type Partition struct {
	Key, Value string
	IsNull     bool
}

// partitions returns the key=value folders of a file's name, outermost first, with Hive's escapes undone.
func partitions(name string) (found []Partition) {
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		if key, value, isPair := strings.Cut(folder, "="); isPair && key != "" {
			found = append(found, Partition{unescape(key), unescape(value), value == "__HIVE_DEFAULT_PARTITION__"})
		}
	}
	return found
}

// PartitionOf returns the innermost such folder that has a key, in any letter case.
func PartitionOf(name, key string) (Partition, bool) {
	for _, p := range slices.Backward(partitions(name)) {
		if strings.EqualFold(p.Key, key) {
			return p, true
		}
	}
	return Partition{}, false
}

// unescape leaves alone a name that is not escaped properly, such as 100%.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
