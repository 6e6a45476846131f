package main

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	barDelay   = 500 * time.Millisecond // sooner, and quick statements would flicker
	barRefresh = 100 * time.Millisecond
	barWidth   = 30
)

// bar shows the progress of long work on one line of a terminal.
type bar struct {
	// stop erases the bar. It may be called more than once.
	stop func()
}

func startBar(w io.Writer, fraction func() float64) bar {
	quit := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() { drawBar(w, fraction, quit) })
	return bar{sync.OnceFunc(func() {
		close(quit)
		drawing.Wait()
	})}
}

func drawBar(w io.Writer, fraction func() float64, quit <-chan struct{}) {
	start, drawn := time.Now(), 0
	for wait := barDelay; ; wait = barRefresh {
		select {
		case <-quit:
			if drawn > 0 {
				fmt.Fprintf(w, "\r%*s\r", drawn+len("^C"), "") // the terminal may have echoed it
			}
			return
		case <-time.After(wait):
			drawn, _ = fmt.Fprint(w, "\r", barLine(fraction(), time.Since(start)))
		}
	}
}

func barLine(fraction float64, elapsed time.Duration) string {
	percent := min(max(int(fraction*100), 0), 100)
	filled := strings.Repeat("=", percent*barWidth/100)
	return fmt.Sprintf("[%-*s] %3d%%  %.1f s", barWidth, filled, percent, elapsed.Seconds())
}

// stopBefore returns a writer to w that first takes the bar out of the way.
func (b bar) stopBefore(w io.Writer) io.Writer { return afterBar{b, w} }

type afterBar struct {
	bar bar
	w   io.Writer
}

func (a afterBar) Write(p []byte) (int, error) {
	a.bar.stop()
	return a.w.Write(p)
}
