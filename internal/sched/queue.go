package sched

// Queue decides which task a worker runs next. [Scheduler.Run] calls it from
// one goroutine at a time.
type Queue interface {
	// Len returns the number of tasks.
	Len() int
	// Take returns a task not yet taken, or false when there is none.
	Take(worker int) (task int, ok bool)
}

// InOrder hands out tasks 0 to n-1 from the first.
func InOrder(n int) Queue { return &counted{n: n, step: 1} }

// Backwards hands out tasks 0 to n-1 from the last.
func Backwards(n int) Queue { return &counted{n: n, next: n - 1, step: -1} }

type counted struct{ n, next, step int }

func (q *counted) Len() int { return q.n }

func (q *counted) Take(int) (int, bool) {
	task := q.next
	if task < 0 || task >= q.n {
		return 0, false
	}
	q.next += q.step
	return task, true
}

// Adjacent hands each worker long runs of consecutive tasks, so that what it
// learns about a segment in one morsel serves it in the next. A worker with
// none left takes the later half of the longest remaining run.
func Adjacent(n, workers int) Queue {
	q := &adjacent{n: n, runs: make([]span, workers)}
	q.runs[0].hi = n
	return q
}

type span struct{ lo, hi int }

type adjacent struct {
	n    int
	runs []span
}

func (q *adjacent) Len() int { return q.n }

func (q *adjacent) Take(worker int) (int, bool) {
	own := &q.runs[worker]
	if own.lo == own.hi {
		longest := own
		for i := range q.runs {
			if run := &q.runs[i]; run.hi-run.lo > longest.hi-longest.lo {
				longest = run
			}
		}
		if longest == own {
			return 0, false
		}
		middle := (longest.lo + longest.hi) / 2
		*own, longest.hi = span{middle, longest.hi}, middle
	}
	own.lo++
	return own.lo - 1, true
}
