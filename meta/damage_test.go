package meta

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const damageRecords = 12

// filledStore has records in several tables and in its log.
func filledStore(t *testing.T) (*vfs.MemFS, *Store) {
	fs := vfs.NewCrashableMem()
	s := mustOpen(t, fs)
	for i := range damageRecords {
		b := s.NewBatch()
		b.PutRecords(Record{Kind: "test", Name: fmt.Sprintf("%02d", i), Value: fmt.Append(nil, "value ", i)})
		if must(t, b.Commit(nil)); i%5 == 4 {
			must(t, s.db.Flush())
		}
	}
	return fs, s
}

// flipEach flips bytes of the chosen files, one at a time, and wants every record or else an error that names the file.
func flipEach(t *testing.T, sound *vfs.MemFS, chosen func(name string) bool) {
	names, err := sound.List(Dir)
	must(t, err)
	refused := 0
	for _, name := range names {
		path := sound.PathJoin(Dir, name)
		file, err := sound.Open(path)
		must(t, err)
		data, err := io.ReadAll(file)
		must(t, errors.Join(err, file.Close()))
		for at := 0; at < len(data) && chosen(name); at += 1 + len(data)/60 {
			fs := sound.CrashClone(vfs.CrashCloneCfg{})
			file, err := fs.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
			must(t, err)
			_, err = file.WriteAt([]byte{data[at] ^ 0x10}, int64(at))
			must(t, errors.Join(err, file.Close()))
			if err := readAll(fs); err != nil {
				if refused++; !strings.Contains(err.Error(), name) {
					t.Errorf("byte %d of %s: %v", at, name, err)
				}
			}
		}
	}
	if refused == 0 {
		t.Error("no flip was noticed")
	}
}

func readAll(fs vfs.FS) error {
	s, err := Open("", Options{FS: fs, Logger: slog.New(slog.DiscardHandler), MustExist: true})
	if err != nil {
		return err
	}
	defer s.Close()
	records, err := s.Records("test")
	for i := 0; i < damageRecords && err == nil; i++ {
		if i >= len(records) || string(records[i].Value) != fmt.Sprint("value ", i) {
			return fmt.Errorf("record %d is lost or wrong", i)
		}
	}
	return err
}

func TestFlipInAnyFileAfterAStop(t *testing.T) {
	fs, s := filledStore(t)
	must(t, s.Close())
	flipEach(t, fs, func(string) bool { return true })
}

func TestFlipInTheManifestAfterACrash(t *testing.T) {
	fs, _ := filledStore(t)
	flipEach(t, fs.CrashClone(vfs.CrashCloneCfg{}), isManifest)
}
