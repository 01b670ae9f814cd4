package nn

import (
	"sync"
	"testing"

	"github.com/sluiceml/sluice/models/fitting"
)

func TestAHelpersPanicReachesTheCaller(t *testing.T) {
	crew := new(team)
	crew.resize(2)
	defer crew.resize(1)
	defer func() {
		if got := fitting.Recovered(recover()); got.Cause != "oops" {
			t.Errorf("got %v", got)
		}
	}()
	var begun sync.WaitGroup // so that each thread has a task
	begun.Add(2)
	crew.do(2, func(w *worker, _ int) {
		begun.Done()
		if begun.Wait(); w != &crew.own {
			panic("oops")
		}
	})
}
