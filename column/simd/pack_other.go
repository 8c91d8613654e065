//go:build !amd64 || purego

package simd

func unpack32([]uint32, []byte, int, uint64, uint64) (done int) { return 0 }

func unpack64([]int64, []byte, int, uint64, uint64) (done int) { return 0 }

func matchPacked([]uint64, []byte, int, uint64, uint64) (words int) { return 0 }

func pack([]byte, []int64, int64, int) (done int) { return 0 }
