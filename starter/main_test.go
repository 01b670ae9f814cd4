package starter

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/must"
)

type faultyOutput struct{}

func (faultyOutput) Write([]byte) (int, error) { panic("oops") }

func TestAPanicInACommandIsOneLineWithItsStackInTheLog(t *testing.T) {
	home := t.TempDir()
	var stderr strings.Builder
	status := Main([]string{"version", "--home", home}, faultyOutput{}, &stderr)
	message := stderr.String()
	if status != exitFailed || !strings.HasPrefix(message, "sluice: oops (this is a fault in Sluice") || strings.Count(message, "\n") != 1 {
		t.Errorf("status %d:\n%s", status, message)
	}
	log, err := os.ReadFile(filepath.Join(home, "sluice.log"))
	must.Succeed(t, err)
	if !strings.Contains(string(log), "faultyOutput") {
		t.Errorf("the log lacks the stack:\n%s", log)
	}
}
