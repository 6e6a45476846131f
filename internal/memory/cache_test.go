package memory

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type place struct {
	Cached
	words []uint64
}

// use holds c, and asks for a block of so many megabytes.
func (c *place) use(p *Pool, megabytes int) *Holder {
	h := new(Holder)
	h.Hold(p, &c.Cached)
	c.Allocate(megabytes<<17, func(words []uint64) { c.words = words })
	return h
}

func TestHeldBlocksCountAndAreBounded(t *testing.T) {
	p := NewPool(100 << 20)
	defer p.Close()
	var a, b, unheld place
	first, second, refused := a.use(p, 20), a.use(p, 20), b.use(p, 10)
	unheld.Allocate(1, nil)
	assert.NotNil(t, a.words)
	assert.Nil(t, b.words)
	first.Release()
	refused.Release()
	assert.EqualValues(t, 20<<20, p.Used())

	account := p.NewAccount()
	require.NoError(t, account.Reserve(80<<20))
	assert.NotNil(t, a.words, "it is still held")
	account.Close()
	second.Release()
	assert.Zero(t, p.Used())
	assert.NotNil(t, a.words)
}

func TestIdleBlocksGiveWay(t *testing.T) {
	p := NewPool(100 << 20)
	var a, b, c place
	for _, x := range []*place{&a, &b, &a, &c} {
		x.use(p, 20).Release()
	}
	kept := func() []bool { return []bool{a.words != nil, b.words != nil, c.words != nil} }
	assert.Equal(t, []bool{true, false, true}, kept())

	account := p.NewAccount()
	require.NoError(t, account.Reserve(40<<20))
	assert.Equal(t, []bool{false, false, true}, kept())
	c.use(p, 20).Release()
	assert.Nil(t, c.words, "holding it would leave statements too little")
	account.Close()

	h := a.use(p, 20)
	b.use(p, 5).Release()
	p.Close()
	assert.Equal(t, []bool{true, false, false}, kept())
	h.Release()
	assert.Nil(t, a.words)
}

func TestIdleBlocksExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(100 << 20)
		defer p.Close()
		var a, b place
		keptAfter := func(d time.Duration) []bool {
			time.Sleep(d)
			p.mu.Lock()
			defer p.mu.Unlock()
			return []bool{a.words != nil, b.words != nil}
		}
		a.use(p, 5).Release()
		assert.Equal(t, []bool{true, false}, keptAfter(cacheTime*2/3))
		b.use(p, 5).Release()
		assert.Equal(t, []bool{false, true}, keptAfter(cacheTime*2/3))
		assert.Equal(t, []bool{false, false}, keptAfter(cacheTime*2/3))
	})
}
