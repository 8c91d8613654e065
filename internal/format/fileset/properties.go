package fileset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/doric-db/doric/internal/format/compress"
	"github.com/doric-db/doric/internal/format/input"
)

// CheckFormat refuses a property that no format asks for.
func CheckFormat(properties map[string]string) error {
	unknown := maps.Clone(properties)
	for _, name := range []string{"fuzzy_parse", "num_as_string"} { // JSON is always read as these ask.
		delete(unknown, name)
	}
	for _, f := range []input.Format{input.CSV, input.JSON} {
		_, _ = input.ParseSpec(func(name string) string { // Only the names that it asks for matter here.
			if delete(unknown, name); name == "format" {
				return string(f)
			}
			return ""
		})
	}
	return RefuseAny(unknown)
}

// RefuseAny returns an error that names one of the properties, if there is any.
func RefuseAny(unknown map[string]string) error {
	if len(unknown) > 0 {
		return fmt.Errorf("the property %q is not supported", slices.Min(slices.Collect(maps.Keys(unknown))))
	}
	return nil
}

var formatsBySuffix = map[string]input.Format{
	".csv": input.CSV, ".tsv": input.CSV, ".json": input.JSON, ".jsonl": input.JSON, ".ndjson": input.JSON,
	".parquet": input.Parquet, ".orc": input.ORC, ".arrow": input.Arrow, ".arrows": input.Arrow, ".feather": input.Arrow,
}

// SpecOf says how to read a file. Its name gives the format and compression that the properties
// leave out. fallback, which may be empty, is the format if neither says.
func SpecOf(name string, properties map[string]string, fallback input.Format) (input.Spec, error) {
	codec, bare := compress.BySuffix(name)
	format := cmp.Or(input.Format(properties["format"]), formatsBySuffix[strings.ToLower(path.Ext(bare))], fallback)
	if format == "" {
		return input.Spec{}, errors.New("its name does not tell its format: give the property format")
	}
	spec, err := input.ParseSpec(func(key string) string {
		if key == "format" {
			return string(format)
		}
		return properties[key]
	})
	if properties["compress_type"] == "" {
		spec.Compression = codec
	}
	return spec, err
}
