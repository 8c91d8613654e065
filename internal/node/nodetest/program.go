package nodetest

import (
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
