package fitting

import (
	"strings"
	"sync"
	"testing"
)

func faultyWork() { panic("oops") }

func TestARelayRaisesAPanicWithTheStackOfItsGoroutine(t *testing.T) {
	var relay Relay
	relay.Do(func() {})
	relay.Raise()

	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { relay.Do(faultyWork) })
	}
	group.Wait()
	defer func() {
		if got := Recovered(recover()); got.Cause != "oops" || !strings.Contains(got.Stack, "faultyWork") {
			t.Errorf("got %v", got)
		}
	}()
	relay.Raise()
}
