package clone

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"github.com/doric-db/doric/filecache/objstore"
)

// Endpoint says how to reach a peer's Flight front.
type Endpoint struct {
	Address string
	TLS     bool
	// CA, if set, is the certificates to trust, in PEM. It implies TLS.
	CA string
}

// Peers keeps one connection to each peer while it is in use, and for a while after.
type Peers struct {
	idle func() time.Duration

	mu    sync.Mutex
	peers map[Endpoint]*peer
}

type peer struct {
	*grpc.ClientConn
	users   int
	closing *time.Timer // Set while nobody uses it.
}

// NewPeers returns an empty pool, which closes a connection once it has been unused for the idle time.
func NewPeers(idle func() time.Duration) *Peers {
	return &Peers{idle: idle, peers: map[Endpoint]*peer{}}
}

// Len returns the number of connections.
func (p *Peers) Len() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.peers)
}

// Close closes every connection.
func (p *Peers) Close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.peers {
		err = errors.Join(err, c.Close())
	}
	clear(p.peers)
	return err
}

func (p *Peers) acquire(e Endpoint) (*peer, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.peers[e]
	if c == nil {
		connection, err := e.connect()
		if err != nil {
			return nil, err
		}
		c = &peer{ClientConn: connection}
		p.peers[e] = c
	}
	if c.users++; c.closing != nil {
		c.closing.Stop()
	}
	return c, nil
}

// release does not keep a connection that has failed, which would refuse calls until its back-off ended.
func (p *Peers) release(e Endpoint, c *peer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	closeLocked := func() {
		if c.users == 0 && p.peers[e] == c {
			delete(p.peers, e)
			_ = c.Close() // No call is using it.
		}
	}
	if c.users--; c.GetState() != connectivity.Ready {
		closeLocked()
		return
	}
	c.closing = time.AfterFunc(p.idle(), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		closeLocked()
	})
}

// connect does no I/O: the first call does.
func (e Endpoint) connect() (*grpc.ClientConn, error) {
	if _, _, err := net.SplitHostPort(e.Address); err != nil {
		return nil, err
	}
	security := insecure.NewCredentials()
	if config := (&tls.Config{}); e.CA != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(e.CA)) {
			return nil, errors.New("tls_ca holds no PEM certificate")
		}
		security = credentials.NewTLS(config)
	} else if e.TLS {
		security = credentials.NewTLS(config)
	}
	return grpc.NewClient("passthrough:///"+e.Address,
		grpc.WithTransportCredentials(security),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second}),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return objstore.NewDialer().DialContext(ctx, "tcp", e.Address)
		}))
}
