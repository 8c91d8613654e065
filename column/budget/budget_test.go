package budget

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestReserveRefusesAndWaitWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New("tests", 10)
		if err := b.Reserve(8); err != nil {
			t.Fatal(err)
		}
		if err := b.Reserve(3); !errors.Is(err, ErrExceeded) {
			t.Fatalf("got %v past the limit", err)
		}
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if err := b.Wait(cancelled, 3); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v after cancelling", err)
		}
		go func() { _ = b.Wait(t.Context(), 25) }()
		if synctest.Wait(); b.Used() != 8 {
			t.Fatalf("%d bytes in use before the release", b.Used())
		}
		b.Release(8)
		if synctest.Wait(); b.Used() != 25 {
			t.Fatalf("%d bytes in use after the release", b.Used())
		}
	})
}
