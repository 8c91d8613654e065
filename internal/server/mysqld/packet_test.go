package mysqld

import (
	"testing"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/session"
)

func decodeOne(message []byte) (string, error) {
	p := &prepared{Prepared: &session.Prepared{Params: 1}}
	args, err := p.arguments(&decoder{rest: message})
	if err != nil {
		return "", err
	}
	return string(column.AppendText(nil, args[0].Value, 0)), args[0].Value.Check()
}

// arguments holds the kinds that Go's driver never sends, as a type, its flags and a value.
var arguments = map[string][]byte{
	"-2":                         {mysql.TypeShort, 0, 0xfe, 0xff},
	"255":                        {mysql.TypeTiny, 0x80, 0xff},
	"1.5":                        {mysql.TypeFloat, 0, 0, 0, 0xc0, 0x3f},
	"-1.50":                      {mysql.TypeNewDecimal, 0, 5, '-', '1', '.', '5', '0'},
	"2026-03-01":                 {mysql.TypeDate, 0, 4, 0xea, 7, 3, 1},
	"2026-03-01 00:00:00":        {mysql.TypeDateTime, 0, 4, 0xea, 7, 3, 1},
	"2026-03-01 04:05:06.000007": {mysql.TypeTimestamp, 0, 11, 0xea, 7, 3, 1, 4, 5, 6, 7, 0, 0, 0},
	"-26:03:04":                  {mysql.TypeTime, 0, 8, 1, 1, 0, 0, 0, 2, 3, 4},
}

func TestDecodeArguments(t *testing.T) {
	for want, argument := range arguments {
		message := append([]byte{0, 1}, argument...)
		if got, err := decodeOne(message); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
		if got, err := decodeOne(message[:len(message)-1]); err == nil {
			t.Errorf("%q cut short gave %q", want, got)
		}
	}
}

func TestTypesOutliveAFailedExecution(t *testing.T) {
	p := &prepared{Prepared: &session.Prepared{Params: 1}, types: []byte{mysql.TypeLong, 0}, fault: errTooLarge}
	if _, err := p.arguments(&decoder{rest: append([]byte{0, 1}, arguments["1.5"]...)}); err == nil {
		t.Fatal("the fault was not reported")
	}
	p.fault = nil
	args, err := p.arguments(&decoder{rest: append([]byte{0, 0}, arguments["1.5"][2:]...)})
	if err != nil {
		t.Fatal(err)
	}
	if got := string(column.AppendText(nil, args[0].Value, 0)); got != "1.5" {
		t.Errorf("got %s, want 1.5", got)
	}
}

func FuzzArguments(f *testing.F) {
	for _, argument := range arguments {
		f.Add(append([]byte{0, 1}, argument...))
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		if text, err := decodeOne(message); text != "" && err != nil {
			t.Errorf("%q is malformed: %v", text, err)
		}
	})
}
