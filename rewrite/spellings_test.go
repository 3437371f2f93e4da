package rewrite

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBoundedMapStaysWithinItsLimit(t *testing.T) {
	var m boundedMap[int, string]
	for key := range 100 {
		m.put(key, "old", 20, 100)
		m.put(key, "new", 30, 100)
		value, _ := m.get(key)
		assert.Equal(t, "new", value)
		assert.Equal(t, 30*len(m.entries), m.size)
	}
	assert.Len(t, m.entries, 3)

	m.put(99, "too large", 101, 100)
	_, kept := m.get(99)
	assert.False(t, kept)
	assert.Len(t, m.entries, 2)
}
