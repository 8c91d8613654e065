package node

import (
	"github.com/doric-db/doric/internal/load/routine"
	"github.com/doric-db/doric/internal/load/smallfile"
)

func (n *Node) startRoutineLoads() (*routine.Manager, error) {
	manager, err := routine.Open(routine.Options{Engine: n.Engine, Loader: n.Loader, Files: smallfile.New(n.Engine), Logger: n.options.Logger})
	if err == nil {
		n.onClose(manager.Close)
		n.metrics.AddRoutineLoad(manager)
	}
	return manager, err
}
