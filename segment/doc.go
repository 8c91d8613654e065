// Package segment reads and writes one immutable columnar file.
//
// A segment's rows are cut into chunks, which are the scope of a string
// dictionary, and chunks into blocks, which line up across columns. Each block of
// each column is a page, encoded by package encoding.
//
//	chunk 0   column 0   dictionary pages | block pages | bloom filter | column index
//	          column 1   ...
//	          key filter
//	chunk 1   ...
//	key index | footer | footer size | magic
//
// Every byte lies in a checksummed page or leads to one, and no page is used before it is
// verified: damage gives column.ErrCorrupt and the file's name, never wrong rows.
// Indexes may keep too much, never too little. docs/format.md describes the format in full.
package segment
