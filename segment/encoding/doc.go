// Package encoding turns the values of one block of one column into a page, and reads pages in place.
//
// Every encoding is lossless, and gives any one value without decoding the rest.
// The encodings nest: a page's NULLs, runs, exceptions, dictionary and offsets
// are all stored with the same few integer encodings. No bytes, however wrong,
// make a reader panic or leave its page. docs/format.md describes the layouts.
package encoding
