package main

import (
	"fmt"
	"runtime"

	"github.com/doric-db/doric/column/simd"
)

// version is set by the release script.
var version = "devel"

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Printf("doric %s (%s, %s/%s, %s kernels)\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH, simd.Level())
	return err
}
