// Package client is how the command-line tools log in to a running node and call its HTTP API.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"syscall"
)

// Login holds the flags that every client command shares.
type Login struct {
	User     string `short:"u" default:"root" env:"DORIC_USER" help:"User to log in as."`
	Password string `env:"DORIC_PASSWORD" help:"The user's password. Prefer the variable: other users can see flags."`
	TLS      bool   `help:"Connect with TLS."`
	CA       string `name:"tls-ca" placeholder:"FILE" help:"Connect with TLS, trusting the certificates in this PEM file."`
}

// TLSConfig returns nil unless the login asks for TLS.
func (l Login) TLSConfig() (*tls.Config, error) {
	if l.CA == "" {
		if l.TLS {
			return &tls.Config{}, nil
		}
		return nil, nil
	}
	certificates, err := os.ReadFile(l.CA)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	if !trusted.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no PEM certificate", l.CA)
	}
	return &tls.Config{RootCAs: trusted}, nil
}

// Unreachable adds a hint to the error of connecting to an address where nothing listens.
func Unreachable(address string, err error) error {
	if errors.Is(err, syscall.ECONNREFUSED) {
		return fmt.Errorf("no node answers at %s: start one with \"doric serve\"", address)
	}
	return err
}

// HTTP calls one node.
type HTTP struct {
	login           Login
	scheme, address string
	client          http.Client
}

// NewHTTP returns a client of the node at host:port.
func NewHTTP(address string, login Login) (*HTTP, error) {
	config, err := login.TLSConfig()
	c := &HTTP{login: login, scheme: "http", address: address}
	if c.client.Transport = (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}); config != nil {
		c.scheme = "https"
	}
	return c, err
}

// Do sends a request for a path that is already escaped, and decodes the JSON of a 200 reply.
func (c *HTTP) Do(ctx context.Context, method, path string, header http.Header, body io.Reader, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, c.scheme+"://"+c.address+path, body)
	if err != nil {
		return err
	}
	if header != nil {
		request.Header = header.Clone()
	}
	request.SetBasicAuth(c.login.User, c.login.Password)
	response, err := c.client.Do(request)
	if err != nil {
		return Unreachable(c.address, err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		var failure struct{ Msg string }
		if json.Unmarshal(text, &failure) != nil {
			failure.Msg = string(bytes.TrimSpace(text))
		}
		return fmt.Errorf("%s answered %s: %s", c.address, response.Status, failure.Msg)
	}
	return json.Unmarshal(text, reply)
}

// Call is Do for the calls that Doris's front end serves, whose replies wrap their data.
func (c *HTTP) Call(ctx context.Context, method, path string, body io.Reader, data any) error {
	var reply struct {
		Msg  string
		Code int
		Data json.RawMessage
	}
	if err := c.Do(ctx, method, path, nil, body, &reply); err != nil {
		return err
	}
	if reply.Code != 0 {
		return errors.New(reply.Msg)
	}
	if data == nil {
		return nil
	}
	return json.Unmarshal(reply.Data, data)
}

// Exec runs a statement and drops its result.
func (c *HTTP) Exec(ctx context.Context, statement string) error {
	_, err := c.Query(ctx, "information_schema", statement)
	return err
}

// Result is a small result as text, with NULL as "NULL".
type Result struct {
	Columns []string
	Rows    [][]string
}

// Query runs a statement in a database.
func (c *HTTP) Query(ctx context.Context, database, statement string) (result Result, err error) {
	body, err := json.Marshal(map[string]string{"stmt": statement})
	if err != nil {
		return result, err
	}
	var reply struct {
		Meta []struct{ Name string }
		Data [][]json.RawMessage
	}
	err = c.Call(ctx, http.MethodPost, "/api/query/default_cluster/"+url.PathEscape(database), bytes.NewReader(body), &reply)
	for _, column := range reply.Meta {
		result.Columns = append(result.Columns, column.Name)
	}
	for _, cells := range reply.Data {
		row := make([]string, len(cells))
		for i, cell := range cells {
			// Decoding null leaves a string as it is.
			if row[i] = "NULL"; json.Unmarshal(cell, &row[i]) != nil {
				row[i] = string(cell)
			}
		}
		result.Rows = append(result.Rows, row)
	}
	return result, err
}
