//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/sluiceml/sluice/internal/must"
)

// A stopped host's port still accepts connections, so the guests are in the midst of their first call when it dies.
func TestACommandCarriesOnWhenItsHostDiesDuringItsFirstCall(t *testing.T) {
	u := withTickets(t, 200)
	host := u.start("up", "--port", "0", "--ui-port", "0")
	host.await("Ctrl-C")
	host.signal(syscall.SIGSTOP)
	log := filepath.Join(u.home, "sluice.log")
	var guests []*process
	for _, command := range [][]string{trainTopics("--model", "linear"), {"runs", "list"}, {"schedule", "list"}} {
		must.Succeed(t, os.Remove(log))
		guest := u.start(command...)
		guest.until("opened the log", func() bool { _, err := os.Stat(log); return err == nil })
		guests = append(guests, guest)
	}
	time.Sleep(300 * time.Millisecond) // For the last to connect. If it has not, it only has an easier case.
	host.kill()
	for _, guest := range guests {
		guest.succeed()
	}
}
