package access

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// The addresses are only names here: nothing is dialled.
const guesser, neighbour = "192.0.2.1:1000", "192.0.2.1:2000"

var admin = new(User)

// attempt returns how long a check took to come, on synctest's clock.
func attempt(t *testing.T, throttle *Throttle, client string, outcome *User) time.Duration {
	began := time.Now()
	user, err := throttle.Admit(t.Context(), client, func() *User { return outcome })
	assert.NoError(t, err)
	assert.Same(t, outcome, user)
	return time.Since(began)
}

func exhaust(t *testing.T, throttle *Throttle) {
	for range freeMistakes {
		assert.Zero(t, attempt(t, throttle, guesser, nil))
	}
}

func TestGuessesTakeTurnsHoweverManyComeAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle, began := NewThrottle(t.Context(), time.Hour), time.Now()
		var guessing sync.WaitGroup
		for port := range freeMistakes + 100 {
			guessing.Go(func() { attempt(t, throttle, fmt.Sprint("192.0.2.1:", port), nil) })
		}
		guessing.Wait()
		assert.Equal(t, 100*guessInterval, time.Since(began))
		time.Sleep(freeMistakes * guessInterval)
		exhaust(t, throttle)
	})
}

func TestTheRightPasswordWaitsOnceForEachConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle := NewThrottle(t.Context(), time.Hour)
		exhaust(t, throttle)
		assert.Equal(t, guessInterval, attempt(t, throttle, neighbour, admin))
		assert.Zero(t, attempt(t, throttle, guesser, nil))
		assert.Zero(t, attempt(t, throttle, neighbour, admin))

		assert.Zero(t, attempt(t, throttle, neighbour, nil))
		assert.Equal(t, 2*guessInterval, attempt(t, throttle, neighbour, admin), "a mistake counts, and ends the trust")
	})
}

func TestABusyClientIsNotHeldUpByItsNeighbour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle := NewThrottle(t.Context(), guessInterval/2)
		for port := range 2*maxProven + 1 {
			assert.Zero(t, attempt(t, throttle, fmt.Sprint("192.0.2.1:", 3000+port), admin))
		}
		assert.Zero(t, attempt(t, throttle, neighbour, admin))
		time.Sleep(time.Minute)
		exhaust(t, throttle)
		assert.Zero(t, attempt(t, throttle, neighbour, admin))
	})
}

func TestAddressesAreThrottledApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle := NewThrottle(t.Context(), time.Hour)
		exhaust(t, throttle)
		shared := 0
		for host := range 100 {
			if client := fmt.Sprintf("198.51.100.%d:1000", host); throttle.laneOf(client) == throttle.laneOf(guesser) {
				shared++
			} else {
				assert.Zero(t, attempt(t, throttle, client, admin), client)
			}
		}
		assert.Less(t, shared, 10, "one in a thousand shares the lane by chance")
		assert.Equal(t, guessInterval, attempt(t, throttle, neighbour, admin))
		assert.Equal(t, throttle.laneOf(guesser), throttle.laneOf("[::ffff:192.0.2.1]:1"))
		assert.Equal(t, throttle.laneOf("[2001:db8::1]:1"), throttle.laneOf("[2001:db8::ffff:2]:2"))
	})
}

func TestAClientThatCannotWaitIsNotChecked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		closed, shutDown := context.WithCancel(t.Context())
		shutDown()
		for _, throttle := range []*Throttle{NewThrottle(t.Context(), guessInterval/2), NewThrottle(closed, time.Hour)} {
			exhaust(t, throttle)
			_, err := throttle.Admit(t.Context(), neighbour, func() *User { panic("checked") })
			assert.ErrorIs(t, err, ErrThrottled)
		}
	})
}
