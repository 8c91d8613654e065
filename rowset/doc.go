// Package rowset groups the segments written by one load or one compaction.
//
// A rowset never changes once written, and is named by its ID alone. Each of its
// segments is sorted by key. A tablet, at one version, is a list of Views, oldest
// first: rowsets together with the rows deleted from them since. Over such a list:
//
//   - a unique table has at most one live row for each key, which Resolve maintains;
//   - an aggregate table's row is the fold, in list and segment order, of the live
//     rows with its key;
//   - columns are bound by ID, so a rowset can be read under any later schema that
//     orders keys as its own does.
package rowset
