package nodetest

import (
	"net"
	"os"
	"os/exec"
	"testing"
)

// Program returns a command that runs another project's program and dies with the test.
// It skips the test unless DORIC_TEST_PROGRAMS is set, so that plain tests need nothing installed.
func Program(t testing.TB, name string, arguments ...string) *exec.Cmd {
	t.Helper()
	if os.Getenv("DORIC_TEST_PROGRAMS") == "" {
		t.Skipf("set DORIC_TEST_PROGRAMS to test with %s", name)
	}
	cmd := exec.CommandContext(t.Context(), name, arguments...)
	t.Cleanup(func() { _ = cmd.Wait() }) // The context has killed it by now.
	return cmd
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
