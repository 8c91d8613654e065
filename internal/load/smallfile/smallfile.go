// Package smallfile keeps the files of CREATE FILE, such as the certificates that Kafka asks for.
//
// A file is downloaded once and stored with the metadata. Its contents are checked
// against its digest whenever they are read from there, and are never shown.
package smallfile

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/filecache/objstore"
	"github.com/doric-db/doric/meta"
)

// Limits, as in Doris.
const (
	MaxBytes        = 1 << 20
	MaxFiles        = 100
	downloadTimeout = 30 * time.Second
)

const recordKind = "small_file"

// Errors that callers tell apart with errors.Is.
var (
	ErrNoFile     = errors.New("unknown file")
	ErrFileExists = errors.New("file already exists")
)

// Name identifies a file. Catalog says what it is for, such as "kafka".
type Name struct {
	Database string `json:"database"`
	Catalog  string `json:"catalog"`
	File     string `json:"file"`
}

func (n Name) key() string { return fmt.Sprintf("%q%q%q", n.Database, n.Catalog, n.File) }

func (n Name) String() string {
	return fmt.Sprintf("%q in catalog %q of database %s", n.File, n.Catalog, n.Database)
}

// File is a stored file.
type File struct {
	Name
	ID       int64  `json:"id"`
	MD5      string `json:"md5"`
	Contents []byte `json:"contents"`
}

func digest(contents []byte) string {
	sum := md5.Sum(contents)
	return hex.EncodeToString(sum[:])
}

// Store is the files of a node.
type Store struct {
	engine *engine.Engine

	mu       sync.Mutex
	verified map[Name][]byte
}

// New returns the files that an engine holds.
func New(e *engine.Engine) *Store { return &Store{engine: e, verified: map[Name][]byte{}} }

// Cached returns the number of files that are held in memory, verified.
func (s *Store) Cached() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(len(s.verified))
}

// Create downloads and stores a file. wantMD5 may be empty.
func (s *Store) Create(ctx context.Context, name Name, from, wantMD5 string) error {
	contents, err := download(ctx, from)
	if err != nil {
		return fmt.Errorf("downloading %q: %w", name.File, err)
	}
	file := File{Name: name, ID: time.Now().UnixMicro(), MD5: digest(contents), Contents: contents}
	if wantMD5 != "" && !strings.EqualFold(wantMD5, file.MD5) {
		return fmt.Errorf("the md5 of %q is %s, not %s", name.File, file.MD5, wantMD5)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch files, err := s.All(); {
	case err != nil:
		return err
	case slices.ContainsFunc(files, func(f File) bool { return f.Name == name }):
		return fmt.Errorf("%w: %s", ErrFileExists, name)
	case len(files) >= MaxFiles:
		return fmt.Errorf("a node keeps at most %d files", MaxFiles)
	}
	value, err := json.Marshal(file)
	if err == nil {
		err = s.engine.PutRecords(meta.Record{Kind: recordKind, Name: name.key(), Value: value})
	}
	if err == nil {
		s.verified[name] = contents
	}
	return err
}

func download(ctx context.Context, from string) (contents []byte, err error) {
	defer func() {
		if e, ok := errors.AsType[*url.Error](err); ok {
			err = e.Err // The URL may hold a token.
		}
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from, nil)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DialContext: objstore.NewDialer().DialContext, DisableKeepAlives: true}
	response, err := (&http.Client{Transport: transport, Timeout: downloadTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d", response.StatusCode)
	}
	if contents, err = io.ReadAll(io.LimitReader(response.Body, MaxBytes+1)); len(contents) > MaxBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxBytes>>20)
	}
	return contents, err
}

// All returns the files of every database.
func (s *Store) All() ([]File, error) {
	records, err := s.engine.Records(recordKind)
	files := make([]File, len(records))
	for i := 0; err == nil && i < len(files); i++ {
		err = json.Unmarshal(records[i].Value, &files[i])
	}
	return files, err
}

// Read returns a file's contents, which the caller must not change.
func (s *Store) Read(name Name) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if contents, ok := s.verified[name]; ok {
		return contents, nil
	}
	value, err := s.engine.Record(recordKind, name.key())
	if err != nil {
		return nil, err
	}
	if value == nil {
		return nil, fmt.Errorf("%w %s", ErrNoFile, name)
	}
	var file File
	if json.Unmarshal(value, &file) != nil || digest(file.Contents) != file.MD5 {
		return nil, fmt.Errorf("file %s: %w: it does not match its md5", name, column.ErrCorrupt)
	}
	s.verified[name] = file.Contents
	return file.Contents, nil
}

// Drop removes the files that match, and returns ErrNoFile if none does.
func (s *Store) Drop(match func(Name) bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	files, err := s.All()
	if err != nil {
		return err
	}
	var removals []meta.Record
	for _, f := range files {
		if match(f.Name) {
			delete(s.verified, f.Name)
			removals = append(removals, meta.Record{Kind: recordKind, Name: f.key()})
		}
	}
	if len(removals) == 0 {
		return ErrNoFile
	}
	return s.engine.PutRecords(removals...)
}
