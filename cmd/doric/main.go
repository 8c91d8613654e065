// Command doric is the storage daemon and its tools.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

type commands struct {
	Serve      serveCommand                 `cmd:"" help:"Run the daemon."`
	Demo       demoCommand                  `cmd:"" help:"Run the daemon with a generated table, and show some queries."`
	Load       loadCommand                  `cmd:"" help:"Load files into a table."`
	SQL        sqlCommand                   `cmd:"" name:"sql" help:"Run SQL: one statement, standard input, or a prompt."`
	Status     statusCommand                `cmd:"" help:"Show a running node's tables, rowsets, compaction and caches."`
	Check      checkCommand                 `cmd:"" help:"Verify a data directory, offline."`
	Inspect    inspectCommand               `cmd:"" help:"Show a segment's columns, encodings and sizes, and verify it."`
	Clone      cloneCommand                 `cmd:"" help:"Copy a table from another running node, or bring the copy up to date."`
	Upgrade    upgradeCommand               `cmd:"" help:"Turn the storage roots of a Doris 0.10 backend into data directories."`
	Version    versionCommand               `cmd:"" help:"Print the version."`
	Completion kongplete.InstallCompletions `cmd:"" help:"Print the lines that turn on completion in your shell."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	parser := kong.Must(&commands{}, kong.Name("doric"),
		kong.Description("A storage engine for fresh, updatable analytical tables, with Apache Doris's interfaces."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.BindTo(ctx, (*context.Context)(nil)))
	kongplete.Complete(parser)
	arguments := os.Args[1:]
	if len(arguments) == 0 {
		arguments = []string{"--help"}
	}
	command, err := parser.Parse(arguments)
	parser.FatalIfErrorf(err)
	parser.FatalIfErrorf(command.Run())
}
