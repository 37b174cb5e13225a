package printable

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLinesKeepOnlyTheirLayout(t *testing.T) {
	assert.Equal(t, "a\\x1b[2J\\r\n    é\\u009b", Lines("a\x1b[2J\r\n\té\u009b"))
}
