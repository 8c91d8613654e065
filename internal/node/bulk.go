package node

import (
	"github.com/doric-db/doric/internal/config"
	"github.com/doric-db/doric/internal/format/fileset"
	"github.com/doric-db/doric/internal/load/bulk"
)

func (n *Node) startBulkLoads() (*bulk.Manager, error) {
	c := n.options.Config
	jobs, err := bulk.Open(bulk.Options{
		Engine: n.Engine, Loader: n.Loader, Objects: &n.objects, Folder: fileset.Folder(config.UserFiles.In(c)),
		TempDir: n.tempDir(), Keep: config.LabelKeep.Live(c), Logger: n.options.Logger,
	})
	if err != nil {
		return nil, err
	}
	n.onClose(jobs.Close)
	n.metrics.AddBulkLoads(jobs, &n.objects)
	return jobs, nil
}
