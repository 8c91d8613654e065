package engines

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	_ "github.com/go-sql-driver/mysql" // Registers the driver.
)

type doric struct {
	dir, program string
	daemon       *exec.Cmd
	web, mysql   string
	db           *sql.DB
	http         http.Client
	flightFront
}

func openDoric(dir, program string) (Engine, error) {
	d := &doric{dir: filepath.Join(dir, "data"), program: program}
	d.http.Transport = &http.Transport{MaxIdleConnsPerHost: 64, WriteBufferSize: 64 << 10}
	if err := freeAddresses(&d.web, &d.mysql, &d.flightAddr); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(dir, "doric.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	d.daemon = exec.Command(program, "serve", "--data", d.dir, "--http", d.web, "--mysql", d.mysql, "--flight", d.flightAddr,
		"--set", "user_files_secure_path="+dir)
	d.daemon.Stderr, d.daemon.SysProcAttr = log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := d.daemon.Start(); err != nil {
		return nil, err
	}
	if d.db, err = sql.Open("mysql", "root@tcp("+d.mysql+")/"); err != nil {
		return nil, err
	}
	for range 500 {
		if _, err = d.db.Exec("CREATE DATABASE IF NOT EXISTS bench"); err == nil {
			return d, d.dialFlight()
		}
		time.Sleep(20 * time.Millisecond)
	}
	return nil, errors.Join(fmt.Errorf("see %s: %w", log.Name(), err), d.Close())
}

func freeAddresses(addresses ...*string) error {
	for _, address := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer listener.Close()
		*address = listener.Addr().String()
	}
	return nil
}

func (d *doric) Close() error {
	if d.flight != nil {
		_ = d.flight.Close() // The daemon is about to stop.
	}
	if err := d.daemon.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return d.daemon.Wait()
}

func (d *doric) PeakMemory() (int64, error) { return peakMemory(d.daemon.Process.Pid) }

var streamLoadHeaders = map[string]map[string]string{
	".csv":     {"column_separator": ",", "enclose": `"`},
	".ndjson":  {"format": "json", "read_json_by_line": "true"},
	".parquet": {"format": "parquet"},
	".orc":     {"format": "orc"},
	".arrow":   {"format": "arrow"},
}

func (d *doric) streamLoad(table, suffix string, body io.Reader, size int64) error {
	request, err := http.NewRequest(http.MethodPut, "http://"+d.web+"/api/bench/"+table+"/_stream_load", body)
	if err != nil {
		return err
	}
	request.ContentLength = size
	request.SetBasicAuth("root", "")
	for name, value := range streamLoadHeaders[suffix] {
		request.Header.Set(name, value)
	}
	response, err := d.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	var reply struct{ Status string }
	if err := errors.Join(err, json.Unmarshal(text, &reply)); err != nil || reply.Status != "Success" {
		return errors.Join(err, fmt.Errorf("stream load: %s", text))
	}
	return nil
}

func (d *doric) Load(table, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return d.streamLoad(table, filepath.Ext(path), file, info.Size())
}

func (d *doric) LoadNew(table, path string) error {
	if output, err := exec.Command(d.program, "load", path, "--create", "--table", "bench."+table, "--http", d.web).CombinedOutput(); err != nil {
		return fmt.Errorf("doric load: %w: %s", err, output)
	}
	return nil
}

func (d *doric) Upsert(table, path string) error { return d.Load(table, path) }

func (d *doric) Compact(table string) error {
	_, err := d.db.Exec("ADMIN COMPACT TABLE bench." + table)
	return err
}

func (d *doric) Metric(name string) (float64, error) {
	response, err := d.http.Get("http://" + d.web + "/metrics")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(page), "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return strconv.ParseFloat(value, 64)
}

// Size counts the whole data directory, once the replaced files are gone.
func (d *doric) Size() (size int64, err error) {
	for range 140 {
		if unused, err := d.Metric("doris_be_unused_rowsets_count"); err != nil {
			return 0, err
		} else if unused == 0 {
			break
		}
		time.Sleep(500 * time.Millisecond)
	}
	err = filepath.WalkDir(d.dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}

type doricClient struct {
	sqlClient
	d *doric
}

func (d *doric) Connect() (Client, error) {
	conn, err := d.db.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	c := doricClient{sqlClient{conn}, d}
	return c, c.Run("USE bench")
}

func (c doricClient) Run(query string) error {
	return c.conn.Raw(func(conn any) error {
		rows, err := conn.(driver.QueryerContext).QueryContext(context.Background(), query, nil)
		if err == nil {
			_, err = drain(rows)
		}
		return err
	})
}

func (c doricClient) Inserter(table string, pieces [][]byte) (func(i int) error, error) {
	return func(i int) error {
		return c.d.streamLoad(table, ".csv", bytes.NewReader(pieces[i]), int64(len(pieces[i])))
	}, nil
}
