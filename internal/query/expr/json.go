package expr

import (
	"bytes"
	"errors"

	"github.com/doric-db/doric/column"
)

var jsonType = column.Of(column.JSON)

func jsonFunctions() []function {
	as := func(t column.Type) binder {
		return func(s *site) *Expr { return s.keep(s.env.TryCast(s.call("json_extract", s.args...), t)) }
	}
	return []function{
		{"json_extract jsonb_extract", "json, path, ...", "`json -> path`: the JSON at a path such as `$.a[0]`, or NULL. Several paths, `.*` or `[*]` give an array.", bindJSONExtract},
		{"json_extract_string jsonb_extract_string get_json_string get_json_object", "json, path", "`json ->> path`: the same as text, without quotes.", as(text)},
		{"json_extract_bigint json_extract_int get_json_bigint get_json_int", "json, path", "The same as a BIGINT, or NULL if it is not one.", as(bigint)},
		{"json_extract_double get_json_double", "json, path", "The same as a DOUBLE.", as(double)},
		{"json_extract_bool", "json, path", "The same as a BOOLEAN.", as(boolean)},
		{"json_exists_path jsonb_exists_path", "json, path", "Whether there is anything at the path.", func(s *site) *Expr {
			return s.call("if", Or(IsNull(s.args[0]), IsNull(s.args[1])), Null(boolean), Not(IsNull(s.call("json_extract", s.args...))))
		}},
		{"json_type jsonb_type", "json[, path]", "`object`, `array`, `string`, `int`, `double`, `bool` or `null`.", atPath(text, eachText(appendJSONType))},
		{"json_length", "json[, path]", "The number of members or items; 1 for anything else.", atPath(integer, func(f *frame) {
			f.ints(func(i int) (n int64) {
				value := f.args[0].Bytes(i)
				eachPart(value, func(_, _ []byte) bool { n++; return true })
				return n + bit(!isContainer(value))
			})
		})},
		{"json_keys", "json[, path]", "An array of an object's keys, or NULL.", atPath(column.ArrayOf(text), func(f *frame) {
			f.lists(func(items *column.Vector, i int) {
				if value := f.args[0].Bytes(i); !isContainer(value) || value[0] != '{' {
					f.setNull(i)
				} else {
					eachPart(value, func(key, _ []byte) bool {
						f.scratch = column.AppendUnescaped(f.scratch[:0], key)
						items.AppendBytes(f.scratch)
						return true
					})
				}
			})
		})},
		{"json_contains", "json, part[, path]", "Whether the JSON has every member and item of `part`, at any depth of arrays.", func(s *site) *Expr {
			if s.json(1); len(s.args) > 2 {
				s.args = []*Expr{s.call("json_extract", s.args[0], s.args[2]), s.args[1]}
			}
			s.json(0)
			return s.build(boolean, implementation{cost: costOfParsing, run: func(f *frame) {
				f.ints(func(i int) int64 { return bit(containsJSON(f.args[0].Bytes(i), f.args[1].Bytes(i))) })
			}})
		}},
		{"json_valid", "s", "Whether text is JSON.", overBytes(boolean, func(f *frame) {
			var scanner column.JSONScanner
			f.ints(func(i int) int64 { return bit(isJSON(&scanner, f.args[0].Bytes(i))) })
		})},
		{"json_parse jsonb_parse", "s", "Text as JSON. Bad text is an error.", func(s *site) *Expr { return s.cast(s.args[0], jsonType) }},
		{"json_parse_error_to_null", "s", "The same, but bad text gives NULL.", func(s *site) *Expr { return s.json(0) }},
		{"to_json", "x", "Any value as JSON. Text becomes a JSON string.", func(s *site) *Expr {
			return s.build(jsonType, implementation{cost: 4 * costOfCall, run: func(f *frame) {
				f.texts(func(dst []byte, i int) []byte { return column.AppendJSON(dst, f.args[0], i) })
			}})
		}},
		{"json_array", "[x, ...]", "A JSON array.", func(s *site) *Expr { return s.nested(jsonType, writeJSON("[]", ",")) }},
		{"json_object", "[key, value, ...]", "A JSON object.", func(s *site) *Expr {
			if len(s.args)%2 != 0 {
				return s.fail("a key has no value")
			}
			for _, key := range s.every(0, 2) {
				*key = s.cast(*key, text)
			}
			return s.nested(jsonType, writeJSON("{}", ":,"))
		}},
		{"json_quote", "s", "Text in double quotes, escaped.", fixed(text, eachText(column.AppendJSONString), text)},
		{"json_unquote", "s", "The text of a JSON string; anything else as it is.", overBytes(text, func(f *frame) {
			var scanner column.JSONScanner
			f.texts(func(dst []byte, i int) []byte {
				s := f.args[0].Bytes(i)
				if len(s) > 1 && s[0] == '"' && s[len(s)-1] == '"' && isJSON(&scanner, s) {
					return column.AppendUnescaped(dst, s[1:len(s)-1])
				}
				return append(dst, s...)
			})
		})},
	}
}

func isJSON(scanner *column.JSONScanner, text []byte) bool {
	scanner.Reset(text)
	return scanner.Document(0) != column.JSONFailed
}

// json makes argument i JSON, and returns it. Text that is not JSON becomes NULL.
func (s *site) json(i int) *Expr {
	s.args[i] = s.keep(s.env.TryCast(s.args[i], jsonType))
	return s.args[i]
}

// atPath binds a function of a JSON value, which a second argument may give a path to.
func atPath(result column.Type, run kernel) binder {
	return func(s *site) *Expr {
		if len(s.args) > 1 {
			s.args = []*Expr{s.call("json_extract", s.args...)}
		}
		s.json(0)
		return s.build(result, implementation{cost: costOfParsing, run: run})
	}
}

func appendJSONType(dst, value []byte) []byte {
	if len(value) == 0 {
		return dst
	}
	switch c := value[0]; {
	case c == '{':
		return append(dst, "object"...)
	case c == '[':
		return append(dst, "array"...)
	case c == '"':
		return append(dst, "string"...)
	case c == 't' || c == 'f':
		return append(dst, "bool"...)
	case c == 'n':
		return append(dst, "null"...)
	case bytes.ContainsAny(value, ".eE"):
		return append(dst, "double"...)
	default:
		return append(dst, "int"...)
	}
}

var errNullKey = errors.New("a key is NULL")

// writeJSON writes the arguments between brackets, with each of the separators in turn.
func writeJSON(brackets, separators string) kernel {
	return func(f *frame) {
		f.texts(func(dst []byte, i int) []byte {
			dst = append(dst, brackets[0])
			for k, arg := range f.args {
				if k > 0 {
					dst = append(dst, separators[(k-1)%len(separators)])
				}
				if dst = column.AppendJSON(dst, arg, i); separators[k%len(separators)] == ':' && arg.IsNull(i) {
					f.fail(i, errNullKey)
				}
			}
			return append(dst, brackets[1])
		})
	}
}
