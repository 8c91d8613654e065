package node

import (
	"github.com/doric-db/doric/internal/backup"
	"github.com/doric-db/doric/internal/clone"
	"github.com/doric-db/doric/internal/config"
	"github.com/doric-db/doric/internal/format/fileset"
)

func (n *Node) newBackups() *backup.Service {
	return backup.NewService(n.Engine, fileset.Folder(config.UserFiles.In(n.options.Config)), &n.objects)
}

func (n *Node) newPeers() *clone.Peers {
	peers := clone.NewPeers(config.PeerIdle.Live(n.options.Config))
	n.onClose(peers.Close)
	n.metrics.AddPeers(peers)
	return peers
}
