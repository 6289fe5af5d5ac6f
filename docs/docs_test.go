// Package docs holds the manual, and a test that keeps it true to the code.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func read(t *testing.T, patterns ...string) map[string]string {
	files := map[string]string{}
	for _, pattern := range patterns {
		names, err := filepath.Glob(pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, name := range names {
			text, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			files[name] = string(text)
		}
	}
	return files
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestGoCodeComesFromExamplesAndLinksLeadSomewhere(t *testing.T) {
	examples := ""
	for _, code := range read(t, "../example_test.go", "../*/example_test.go", "../blrbeam/*_test.go") {
		examples += squeeze(code)
	}
	blocks, links := regexp.MustCompile("(?s)```go\r?\n(.*?)```"), regexp.MustCompile(`\]\(([^):#]+)[)#]`)
	for name, page := range read(t, "../README.md", "*.md") {
		for _, block := range blocks.FindAllStringSubmatch(page, -1) {
			if !strings.Contains(examples, squeeze(block[1])) {
				t.Errorf("%s has code that is in no example:\n%s", name, block[1])
			}
		}
		for _, link := range links.FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(name), link[1])); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
