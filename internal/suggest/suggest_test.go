package suggest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClosest(t *testing.T) {
	names := []string{"ts", "price", "prices", "size", "Symbol", "größe"}
	for typed, want := range map[string]string{
		"prcie": "price", "pricess": "prices", "SYMBL": "Symbol", "st": "ts", "grösse": "größe",
		"x": "", "volume": "", "": "",
	} {
		got, ok := Closest(typed, names)
		assert.Equal(t, want, got, typed)
		assert.Equal(t, want != "", ok, typed)
	}
}
