// Package simd holds Doric's vector kernels.
//
// Each family of kernels has a generator in gen/, whose assembly is committed,
// and one portable twin that it is fuzzed against. The twin runs on processors
// without AVX2 and under the purego build tag. Assembly cannot be preempted, so
// a call covers one block at most.
package simd
