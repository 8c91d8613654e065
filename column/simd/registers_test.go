package simd

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// avo hands out the upper 16 vector registers when the lower run out. The code
// then passes every test on a processor with AVX-512, and faults on any other.
func TestOnlyAVX512KernelsUseItsRegisters(t *testing.T) {
	registers := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|Z\d+|K[0-7])\b`)
	files, err := filepath.Glob("*.s")
	if err != nil || len(files) == 0 {
		t.Fatalf("no assembly found: %v", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, kernel := range strings.Split(string(text), "// func ")[1:] {
			name, _, _ := strings.Cut(kernel, "(")
			if used := registers.FindString(kernel); !strings.Contains(name, "512") && (used != "" || strings.Contains(kernel, "AVX512")) {
				t.Errorf("%s: %s needs AVX-512 (register %q)", file, name, used)
			}
		}
	}
}
