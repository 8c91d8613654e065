package main

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// adviseHugePages asks the kernel to back the start of the heap with huge pages, which many
// distributions give only on request. Hash tables and cached pages are read at random, and
// with small pages much of that time goes to translating addresses.
//
// The runtime has no such setting, but it never unmaps its heap and reuses the lowest addresses
// first. So advice on memory that is allocated, left untouched and freed holds for what comes after.
func adviseHugePages(memoryLimit int64) {
	const most, piece = 4 << 30, 32 << 20 // A piece that reuses any memory is cleared whole.
	size := int(min(memoryLimit/2, most))
	// The runtime would die of a mapping that the kernel refuses.
	trial, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil || unix.Munmap(trial) != nil {
		return
	}
	pieces := make([][]byte, size/piece)
	for i := range pieces {
		pieces[i] = make([]byte, piece)
		_ = unix.Madvise(pieces[i], unix.MADV_HUGEPAGE) // It is only advice.
	}
	runtime.KeepAlive(pieces)
	runtime.GC()
}
