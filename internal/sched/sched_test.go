package sched_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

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

func TestHelpersWaitForAFreeCore(t *testing.T) {
	s := sched.New(2)
	callers := max(2, runtime.GOMAXPROCS(0))
	for range callers {
		s.Enter()
	}
	soon, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	require.False(t, s.TakeTurn(soon))

	// The last task but one can end only with help, which comes once a caller leaves.
	helped := make(chan struct{})
	require.NoError(t, s.Each(t.Context(), 100, func(worker, i int) error {
		switch {
		case i < 98 && worker != 0:
			return errors.New("a helper started with no core free")
		case i == 97:
			s.Leave()
		case i == 98:
			<-helped
		case i == 99:
			close(helped)
		}
		return nil
	}))
}

func TestACrowdTakesTurns(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	s := sched.New(1)
	var others atomic.Int64
	s.Enter()
	s.Enter()
	go func() {
		for t.Context().Err() == nil {
			others.Add(1)
			s.GiveWay()
		}
	}()
	var slice sched.Slice
	steps := 0
	for ; others.Load() < 10; steps++ {
		for start := time.Now(); time.Since(start) < time.Millisecond; {
			continue
		}
		s.Pace(&slice)
	}
	require.Less(t, steps, 50, "Go alone would switch at every tenth step at best")
}
