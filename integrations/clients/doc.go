// Package clients tests the doric binary with other projects' clients, unmodified.
//
// It is a module of its own so that they stay out of Doric's dependencies. The script run installs them.
package clients
