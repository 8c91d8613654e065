package importer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/client"
	"github.com/doric-db/doric/internal/format/infer"
	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/query/sql"
)

// Streams is the command's standard streams. Notes and progress go to Err.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

type importer struct {
	*Options
	Streams
	client *client.HTTP
	target table
}

// Run loads the files in order, each as one transaction, and stops at the first that fails.
// It reads them all before it loads any, and a table that it made for nothing is dropped again.
func Run(ctx context.Context, node *client.HTTP, options *Options, streams Streams) error {
	im := &importer{Options: options, Streams: streams, client: node}
	var err error
	if im.target.database, im.target.name, err = options.table(); err != nil {
		return err
	}
	if err := options.check(); err != nil {
		return err
	}
	if err := im.findTable(ctx); err != nil {
		return err
	}
	if im.target.exists && im.Create {
		im.notef("%s exists already, so the rows are added to it", im.Table)
	}
	files := make([]*file, 0, len(im.Files))
	for _, name := range im.Files {
		f, err := openFile(name, options, streams.In)
		if err == nil {
			defer f.close()
			name, files = f.name, append(files, f)
			err = im.examine(ctx, f)
		}
		if err != nil {
			return withHint(fmt.Errorf("%s: %w", name, err))
		}
	}
	if err := options.checkReading(files); err != nil {
		return err
	}
	var separators []string
	for _, f := range files {
		separators = append(separators, f.spec.CSV.Separator)
	}
	if err := infer.Settle(im.target.profiles, im.conventions(), separators...); err != nil {
		return withHint(err)
	}
	if !im.target.exists {
		if err := im.create(ctx, files); err != nil {
			return err
		}
	}
	return im.sendAll(ctx, files)
}

// examine finds out all that is needed to load a file.
func (im *importer) examine(ctx context.Context, f *file) (err error) {
	exists := im.target.exists
	switch f.spec.Format {
	case input.CSV:
		var known []column.Field
		if exists {
			known = im.target.columns
		}
		if err = im.findDialect(f, known); err == nil && im.SkipFooter != nil && *im.SkipFooter > 0 {
			err = f.findFooter(ctx, *im.SkipFooter)
		}
	case input.JSON:
		f.spec.JSON.Root = im.JSONRoot
		f.spec.JSON.StripArray = im.JSONRoot != "" || bytes.HasPrefix(bytes.TrimSpace(f.head), []byte("["))
		err = im.findKeys(ctx, f)
	default:
		err = f.findFields()
	}
	if err == nil {
		err = im.assign(f)
	}
	if err == nil && exists {
		err = im.checkStructs(ctx, f)
	}
	if err == nil && (f.spec.Format == input.CSV || f.spec.Format == input.JSON && !exists) {
		err = im.profile(ctx, f, !exists || im.Decimal == "comma")
	}
	if err == nil && f.spec.Format == input.CSV {
		err = im.dropUnnamed(f)
	}
	return err
}

func (im *importer) create(ctx context.Context, files []*file) error {
	if err := im.inferTypes(files); err != nil {
		return err
	}
	definition, err := im.definition()
	if err != nil {
		return err
	}
	if err := im.client.Exec(ctx, "CREATE DATABASE IF NOT EXISTS "+sql.QuoteName(im.target.database)); err != nil {
		return err
	}
	if err := im.client.Exec(ctx, definition); err != nil {
		return err
	}
	_, err = fmt.Fprintln(im.Out, definition)
	return err
}

func (im *importer) sendAll(ctx context.Context, files []*file) error {
	for i, f := range files {
		label, start := im.Label, time.Now()
		if label != "" && len(files) > 1 {
			label += "_" + strconv.Itoa(i+1)
		}
		reply, err := im.send(ctx, f, label)
		if reply.ExistingJobStatus == "FINISHED" {
			im.notef("%s: skipped, since label %s has been loaded already", f.name, label)
			continue
		}
		if err != nil {
			if err = withHint(fmt.Errorf("%s: %w", f.name, err)); i == 0 && !im.target.exists {
				err = errors.Join(err, im.client.Exec(context.WithoutCancel(ctx), "DROP TABLE "+im.target.sqlName()))
			}
			return err
		}
		if reply.NumberFilteredRows > 0 {
			im.notef("%s: dropped %d bad rows; see %s", f.name, reply.NumberFilteredRows, reply.ErrorURL)
		}
		_, err = fmt.Fprintf(im.Out, "%s: loaded %d rows into %s in %.2f s\n", f.name, reply.NumberLoadedRows, im.Table, time.Since(start).Seconds())
		if err != nil {
			return err
		}
	}
	return nil
}

// notef tells the user of a choice that was made for them.
func (im *importer) notef(format string, args ...any) {
	_, _ = fmt.Fprintf(im.Err, format+"\n", args...)
}

// newBar returns a bar that counts the bytes written to it. Only a terminal shows it.
func (im *importer) newBar(action string, f *file) *progressbar.ProgressBar {
	file, ok := im.Err.(*os.File)
	return progressbar.NewOptions64(max(f.size, 1),
		progressbar.OptionSetWriter(im.Err), progressbar.OptionSetVisibility(ok && term.IsTerminal(int(file.Fd()))),
		progressbar.OptionSetDescription(action+" "+f.name), progressbar.OptionShowBytes(true),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}
