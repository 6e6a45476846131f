package sched_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/sched"
)

func TestEveryQueueRunsEachTaskOnce(t *testing.T) {
	const threads = 4
	for _, n := range []int{0, 1, 2, 1000} {
		for _, queue := range []sched.Queue{sched.InOrder(n), sched.Backwards(n), sched.Adjacent(n, threads)} {
			runs, busy := make([]int, n), make([]atomic.Bool, threads)
			require.NoError(t, sched.New(threads).Run(t.Context(), queue, func(worker, i int) error {
				if busy[worker].Swap(true) {
					return errors.New("a worker's tasks overlap")
				}
				defer busy[worker].Store(false)
				runs[i]++
				return nil
			}))
			for _, count := range runs {
				require.Equal(t, 1, count)
			}
		}
	}
}

func TestNestedWorkFinishes(t *testing.T) {
	s := sched.New(2)
	var total atomic.Int64
	require.NoError(t, s.Each(t.Context(), 20, func(int, int) error {
		return s.Each(t.Context(), 20, func(int, int) error {
			total.Add(1)
			return nil
		})
	}))
	require.EqualValues(t, 400, total.Load())
}

func TestHowARunEnds(t *testing.T) {
	s := sched.New(4)
	from := func(first int, end func(i int) error) func(int, int) error {
		return func(_, i int) error {
			if i < first {
				return nil
			}
			return end(i)
		}
	}
	err := s.Each(t.Context(), 1<<30, from(50, func(i int) error { return fmt.Errorf("task %d", i) }))
	require.EqualError(t, err, "task 50", "the first error in order, as one thread would meet it")
	require.NoError(t, s.Each(t.Context(), 1<<30, from(50, func(int) error { return sched.ErrPastEnd })))
	require.ErrorContains(t, s.Each(t.Context(), 1<<30, from(50, func(int) error { panic("bug") })), "internal error: bug")

	ctx, cancel := context.WithCancel(t.Context())
	require.ErrorIs(t, s.Each(ctx, 1<<30, from(50, func(int) error { cancel(); return nil })), context.Canceled)
}
