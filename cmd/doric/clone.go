package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/doric-db/doric/internal/client"
	"github.com/doric-db/doric/internal/query/sql"
)

type cloneCommand struct {
	Table   string `arg:"" placeholder:"DB.TABLE" help:"The table to copy, as DB.TABLE."`
	From    string `required:"" placeholder:"ADDR" help:"The Flight address of the node that has it, as seen from the node that gets it."`
	As      string `placeholder:"DB.TABLE" help:"Another name for the copy."`
	Replace bool   `help:"Replace a table of that name even if it is not an unchanged copy."`

	FromUser     string `default:"root" help:"An admin of the node that has the table."`
	FromPassword string `env:"DORIC_FROM_PASSWORD" help:"That user's password. Prefer the variable."`
	FromTLS      bool   `name:"from-tls" help:"Connect to that node with TLS."`
	FromCA       string `name:"from-tls-ca" type:"existingfile" placeholder:"FILE" help:"Connect to it with TLS, trusting the certificates in this PEM file."`

	HTTP  string       `default:"127.0.0.1:8040" placeholder:"ADDR" help:"The HTTP address of the node that gets the copy."`
	Login client.Login `embed:""`
}

func (c *cloneCommand) Run(ctx context.Context) error {
	names := []string{c.Table, cmp.Or(c.As, c.Table)}
	for i, name := range names {
		database, table, dotted := strings.Cut(name, ".")
		if !dotted {
			return fmt.Errorf("%q is not DB.TABLE", name)
		}
		names[i] = sql.QuoteName(database) + "." + sql.QuoteName(table)
	}
	var certificates []byte
	node, err := client.NewHTTP(c.HTTP, c.Login)
	if err == nil && c.FromCA != "" {
		certificates, err = os.ReadFile(c.FromCA)
	}
	if err != nil {
		return err
	}
	result, err := node.Query(ctx, "information_schema", fmt.Sprintf(
		`ADMIN CLONE TABLE %s AS %s FROM %s PROPERTIES ("user" = %s, "password" = %s, "tls" = "%t", "tls_ca" = %s, "replace" = "%t")`,
		names[0], names[1], sql.QuoteString(c.From), sql.QuoteString(c.FromUser), sql.QuoteString(c.FromPassword),
		c.FromTLS, sql.QuoteString(string(certificates)), c.Replace))
	if err != nil {
		return err
	}
	for _, row := range result.Rows {
		size := func(text string) string {
			n, _ := strconv.ParseUint(text, 10, 64)
			return humanize.IBytes(n)
		}
		fmt.Printf("%s is up to date: copied %s of its %s files, %s of %s.\n", cmp.Or(c.As, c.Table), row[3], row[1], size(row[4]), size(row[2]))
	}
	return nil
}
