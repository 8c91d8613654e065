package mysqld_test

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/doric-db/doric/internal/node/nodetest"
)

// rawClient speaks the protocol by packets, so that it can stop where no driver would.
type rawClient struct {
	net.Conn
	t testing.TB
}

// dial returns a client that has read the greeting.
func dial(t testing.TB, n *nodetest.Node) rawClient {
	conn, err := net.Dial("tcp", n.MySQLAddr())
	check(t, err)
	check(t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	c := rawClient{conn, t}
	c.receive()
	return c
}

func packet(sequence byte, body string) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(body))|uint32(sequence)<<24), body...)
}

func query(text string) []byte { return packet(0, string(rune(mysql.ComQuery))+text) }

func (c rawClient) send(data []byte) {
	_, err := c.Write(data)
	check(c.t, err)
}

func (c rawClient) receive() []byte {
	var header [4]byte
	_, err := io.ReadFull(c, header[:])
	check(c.t, err)
	body := make([]byte, binary.LittleEndian.Uint32(header[:])&mysql.MaxPacketSize)
	_, err = io.ReadFull(c, body)
	check(c.t, err)
	return body
}

// logIn logs in as root, and runs statements that return no rows.
func (c rawClient) logIn(statements ...string) rawClient {
	const capabilities = mysql.CapabilityClientProtocol41 | mysql.CapabilityClientSecureConnection | mysql.CapabilityClientPluginAuth |
		mysql.CapabilityClientMultiStatements
	fixed := append(binary.LittleEndian.AppendUint32(nil, capabilities), make([]byte, 28)...)
	c.send(packet(1, string(fixed)+"root\x00\x00mysql_native_password\x00"))
	for i := 0; ; i++ {
		if reply := c.receive(); reply[0] != mysql.OKPacket {
			c.t.Fatalf("got %q", reply)
		}
		if i == len(statements) {
			return c
		}
		c.send(query(statements[i]))
	}
}

func (c rawClient) awaitHangUp(patience time.Duration) {
	c.t.Helper()
	defer c.Close()
	check(c.t, c.SetDeadline(time.Now().Add(patience)))
	if _, err := io.Copy(io.Discard, c); errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Error("the connection was kept")
	}
}

func TestStalledClientsAreDropped(t *testing.T) {
	t.Parallel()
	n := withNumbers(t)
	n.DB.SetMaxOpenConns(1)
	gone := func() bool {
		s := n.Sessions.Stats()
		return s.Sessions == 1 && s.Running == 0 && n.Engine.Stats().Snapshots == 0
	}

	boastful := dial(t, n)
	boastful.send([]byte{0xfe, 0xff, 0xff, 1})
	boastful.awaitHangUp(5 * time.Second) // Well before its time to log in ends.

	halfSent := dial(t, n).logIn("SET net_read_timeout = 1")
	halfSent.send(query("SELECT 1")[:7])

	// Each reply is too small to be sent while its statement runs.
	deaf := dial(t, n).logIn("SET net_write_timeout = 1")
	defer deaf.Close()
	deaf.send([]byte(strings.Repeat(string(query("SELECT repeat('x', 100000)")), 400)))

	vanishing := dial(t, n).logIn("USE test")
	vanishing.send(query("SELECT a.i FROM n a, n b"))
	vanishing.receive()
	check(t, vanishing.Close())

	timedOut := dial(t, n).logIn("USE test", "SET query_timeout = 1")
	defer timedOut.Close()
	timedOut.send(query("SELECT repeat('x', 1000), a.i FROM n a, n b"))

	halfSent.awaitHangUp(20 * time.Second)
	n.Await("the clients to be dropped", gone)
}

func TestSessionsHoldBoundedMemory(t *testing.T) {
	db := connect(t, nodetest.Start(t), "root", "")
	large := "SELECT 1 /*" + strings.Repeat(" ", 33<<20) + "*/"
	first, err := db.Prepare(large)
	check(t, err)
	_, err = db.Prepare(large)
	checkCode(t, err, 1461)
	check(t, first.Close())
	_, err = db.Prepare(large)
	check(t, err)

	for _, name := range "aaaaaaaaabcdefg" {
		_, err = db.Exec("SET @" + string(name) + " = repeat('x', 9000000)")
		check(t, err)
	}
	_, err = db.Exec("SET @h = @a")
	checkCode(t, err, 1105)
}

// FuzzCommands sends any command to a connection that has a statement prepared. It must be answered, and leave the connection usable.
func FuzzCommands(f *testing.F) {
	f.Add([]byte("\x17\x01\x00\x00\x00\x00\x01\x00\x00\x00\x00\x01\x01\x00\xfd\x00\x07\x02ab"))
	f.Add([]byte("\x18\x01\x00\x00\x00\x01\x00long"))
	f.Add([]byte("\x04t\x00"))
	f.Add([]byte("\x02test"))
	f.Add([]byte("\x1b\x00\x00"))
	n := nodetest.Start(f)
	f.Fuzz(func(t *testing.T, command []byte) {
		if len(command) == 0 || strings.IndexByte("\x01\x03\x0c", command[0]) >= 0 {
			t.Skip("it may rightly end the connection")
		}
		c := dial(t, n).logIn()
		defer c.Close()
		_ = c.Conn.(*net.TCPConn).SetLinger(0) // Or the fuzzer would run out of ports.
		c.send(packet(0, "\x16SELECT ?, ?"))
		c.send(packet(0, string(command)))
		c.send(query("SELECT concat('still', ' here')"))
		for string(c.receive()) != "\x0astill here" {
		}
	})
}
