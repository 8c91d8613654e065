package main

import (
	"context"
	"os"

	"github.com/doric-db/doric/internal/client"
	"github.com/doric-db/doric/internal/importer"
)

type loadCommand struct {
	importer.Options
	HTTP string `name:"http" default:"127.0.0.1:8040" placeholder:"ADDR" help:"Address of the node's HTTP front."`
	client.Login
}

func (c *loadCommand) Run(ctx context.Context) error {
	node, err := client.NewHTTP(c.HTTP, c.Login)
	if err != nil {
		return err
	}
	return importer.Run(ctx, node, &c.Options, importer.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
}
