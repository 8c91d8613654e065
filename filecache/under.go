package filecache

import (
	"path/filepath"
	"strings"
)

// HandlesUnder counts the cached handles of files anywhere under a directory.
func (c *Cache) HandlesUnder(dir string) (n int64) {
	prefix := filepath.Clean(dir) + string(filepath.Separator)
	c.mu.Lock()
	defer c.mu.Unlock()
	for name := range c.handles {
		if strings.HasPrefix(name, prefix) {
			n++
		}
	}
	return n
}
