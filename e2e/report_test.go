package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sluiceml/sluice/internal/must"
)

// The option settles most rows with no text, and the texts say nothing of their labels.
func TestAReportTellsOfBlankRowsItsInputAndItsPromotion(t *testing.T) {
	u, table := newUser(t), "text,menu,label\n"
	labels := []string{"billing", "login", "delivery"}
	for i := range 3000 {
		switch label := labels[i%3]; {
		case i%5 < 2:
			table += fmt.Sprintf(",%s,%s\n", label, label)
		case i%5 == 2:
			table += fmt.Sprintf(",other,%s\n", label)
		default:
			table += fmt.Sprintf("please help with w%c%c%c,none,%s\n", 'a'+i%26, 'a'+i/26%26, 'a'+i/676, labels[i*i%1009%3])
		}
	}
	u.write("menus.csv", table)
	report := func(more ...string) string {
		command := append(strings.Fields("train menus.csv --text text --option menu --label label --model linear --name menus"), more...)
		return string(must.Get(os.ReadFile(runJSON[struct{ Report string }](u, command...).Report)))
	}
	page := report()
	for _, words := range []string{
		"need no person", "Rows with text go to review", "have no text, and were decided by their options alone",
		"The 1,800 rows with no text are left out",
		time.Now().UTC().Format("2006 at"), "menus.csv</p>", "Promoted: this run made menus@1 current.", "Of which automatic",
	} {
		if !strings.Contains(page, words) {
			t.Errorf("the report lacks %q", words)
		}
	}
	if strings.Contains(page, "Every row goes") || strings.Contains(page, "always reviewed") {
		t.Error("the report says that every row goes to review")
	}
	u.run("models", "promote", "menus@1", "--pin")
	if page := report("--seed", "2"); !strings.Contains(page, "Not promoted by this run, which kept menus@1. menus@1 is pinned.") {
		t.Error("the report does not say why its version was not promoted")
	}
}
