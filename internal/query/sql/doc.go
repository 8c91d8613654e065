// Package sql parses Doris's dialect of SQL into a syntax tree.
//
// It knows no table, function or variable. Any text gives either a tree no
// deeper than MaxDepth or an Error that says where and what was expected, in
// time proportional to its length. A tree is never changed once parsed, so a
// prepared statement may be bound many times, and by several goroutines.
package sql
