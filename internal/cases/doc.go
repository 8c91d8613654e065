// Package cases tests a whole node with scripts, so that a new case needs no new Go.
//
// Every file in testdata starts in an empty database, and must give the same
// answers when a compaction and a power loss follow each of its writes.
// Blank lines separate its records, and lines that start with # before one are comments.
//
//	statement ok            then SQL
//	statement error REGEX   then SQL; the pattern ignores letter case
//	query                   then SQL, "----", and rows: MySQL's text, a tab between cells
//	load TABLE ok|fail [header=value ...]
//	                        then the body, "----", and Field=value lines of the reply
//	compact TABLE
//	restart                 loses all that was not synced, and starts again
//
// A load's headers are quoted as in a shell. A restart repeats the file's SET and USE statements.
package cases
