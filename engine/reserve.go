package engine

import (
	"context"
	"strings"
	"sync"
)

// reservations lets a statement hold back the other writers of a table. A
// commit that is already past [reservations.await] may still get ahead of it,
// but only once. The zero value has no table reserved.
type reservations struct {
	held sync.Map // a table's name in lower case, to a channel closed on release
}

// reserve waits until it has a table to itself.
func (r *reservations) reserve(ctx context.Context, table string) (release func(), err error) {
	key, released := strings.ToLower(table), make(chan struct{})
	for {
		if _, taken := r.held.LoadOrStore(key, released); !taken {
			return func() {
				r.held.Delete(key)
				close(released)
			}, nil
		}
		if err := r.await(ctx, table); err != nil {
			return nil, err
		}
	}
}

// await waits for the end of a table's present reservation, if it has one.
func (r *reservations) await(ctx context.Context, table string) error {
	released, ok := r.held.Load(strings.ToLower(table))
	if !ok {
		return nil
	}
	select {
	case <-released.(chan struct{}):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
