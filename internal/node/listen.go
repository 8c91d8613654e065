package node

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync/atomic"

	"github.com/doric-db/doric/internal/config"
	"github.com/doric-db/doric/internal/session"
)

// front is where one protocol is served. A nil *front is turned off.
type front struct {
	net.Listener
	name   string
	tls    *tls.Config // Nil without TLS.
	closed atomic.Bool
}

func (f *front) Close() error {
	if f.closed.Swap(true) {
		return nil
	}
	return f.Listener.Close()
}

func (f *front) address() string {
	if f == nil {
		return ""
	}
	return f.Addr().String()
}

func (f *front) port() int {
	if f == nil {
		return -1
	}
	return f.Addr().(*net.TCPAddr).Port
}

// HTTPAddr returns the host and port of the HTTP front.
func (n *Node) HTTPAddr() string { return n.httpFront.address() }

// MySQLAddr returns the host and port of the MySQL front.
func (n *Node) MySQLAddr() string { return n.mysql.address() }

// FlightAddr returns the host and port of the Flight front, or nothing if that is off.
func (n *Node) FlightAddr() string { return n.flightFront.address() }

func (n *Node) ports() session.Ports {
	return session.Ports{HTTP: n.httpFront.port(), MySQL: n.mysql.port(), Flight: n.flightFront.port()}
}

// listen takes every port before any is served, so that a clash stops the start cleanly.
func (n *Node) listen() (err error) {
	if n.httpFront, err = n.listenFor("http", n.options.HTTP, config.HTTPPort); err != nil {
		return err
	}
	if n.mysql, err = n.listenFor("mysql", n.options.MySQL, config.MySQLPort); err != nil {
		return err
	}
	n.flightFront, err = n.listenFor("flight", n.options.Flight, config.FlightPort)
	return err
}

func (n *Node) listenFor(name, override string, port config.Setting[int]) (*front, error) {
	c := n.options.Config
	if override == "" && port.In(c) < 0 {
		return nil, nil
	}
	secure, err := n.tlsConfig()
	if err != nil {
		return nil, err
	}
	address, err := net.ResolveTCPAddr("tcp", cmp.Or(override, net.JoinHostPort(config.BindAddress.In(c), strconv.Itoa(port.In(c)))))
	if err != nil {
		return nil, fmt.Errorf("--%s wants HOST:PORT: %w", name, err)
	}
	if !address.IP.IsLoopback() {
		if err := n.Users.RequirePasswords(); err != nil {
			return nil, fmt.Errorf("%s is not a loopback address, and %w: set DORIC_ROOT_PASSWORD, or start on loopback and use ALTER USER", address, err)
		}
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; --%s chooses another address", err, name)
	}
	f := &front{Listener: listener, name: name, tls: secure}
	n.onClose(f.Close)
	return f, nil
}

func (n *Node) tlsConfig() (*tls.Config, error) {
	certificate, key := config.TLSCertificate.In(n.options.Config), config.TLSKey.In(n.options.Config)
	if certificate == "" && key == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", config.TLSCertificate.Name(), config.TLSKey.Name(), err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}}, nil
}

// serve runs a front's server until Close calls stop.
func (n *Node) serve(f *front, run, stop func() error) {
	var stopping atomic.Bool
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := run(); !stopping.Load() {
			select {
			case n.failed <- errors.Join(fmt.Errorf("the %s front stopped", f.name), err):
			default:
			}
		}
	}()
	n.onClose(func() error {
		stopping.Store(true)
		err := errors.Join(stop(), f.Close())
		<-done
		return err
	})
}
