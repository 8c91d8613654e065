// Package column defines Doric's types and the vectors that carry their values.
//
// Each type has exactly one parser, printer, converter, order, hash and key
// encoding, and they live here. Equal values sort, hash and encode alike:
// NULL sorts first, -0.0 equals 0, and NaN equals itself and is the greatest number.
package column
