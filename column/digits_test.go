package column

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func TestDigitsAgreeWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	numbers := []int64{math.MinInt64, math.MaxInt64}
	for n := range int64(10_000) { // Every value of each half of eight digits.
		numbers = append(numbers, n, n*10_000, n*1e12-1, int64(r.Uint64())>>r.IntN(64))
	}
	for _, n := range numbers {
		if got := string(appendInt([]byte("x"), n)); got != "x"+strconv.FormatInt(n, 10) {
			t.Fatalf("%d prints as %s", n, got)
		}
		micros, scale := MinDateTime+r.Int64N(MaxDateTime-MinDateTime), r.IntN(MaxTimeScale+1)
		want := time.UnixMicro(micros).UTC().Format("2006-01-02 15:04:05.000000")[:19+min(scale, 1)+scale]
		if got := string(AppendDateTime(nil, micros, scale)); got != want {
			t.Fatalf("%s prints as %s", want, got)
		}
	}
}
