package main

import (
	"context"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/doric-db/doric/internal/client"
	"github.com/doric-db/doric/internal/client/shell"
)

type sqlCommand struct {
	Statement string `arg:"" optional:"" help:"One or more statements. Without any, they are read from standard input."`
	MySQL     string `name:"mysql" default:"127.0.0.1:9030" placeholder:"ADDR" help:"The node's MySQL address."`
	Database  string `short:"d" help:"The database to start in."`
	client.Login
}

func (c *sqlCommand) Run(ctx context.Context) error {
	s, err := shell.Connect(ctx, c.MySQL, c.Login, c.Database)
	if err != nil {
		return err
	}
	defer s.Close()
	s.Out, s.Tables = os.Stdout, term.IsTerminal(int(os.Stdout.Fd()))
	switch {
	case c.Statement != "":
		return s.Script(ctx, strings.NewReader(c.Statement))
	case s.Tables && term.IsTerminal(int(os.Stdin.Fd())):
		return s.Prompt(context.WithoutCancel(ctx), os.Stdin) // Ctrl-C there ends a statement, not the shell.
	default:
		return s.Script(ctx, os.Stdin)
	}
}
