//go:build unix

package e2e

import (
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// tutorialPages are the pages whose commands run in the tutorial's folder, in this order.
var tutorialPages = []string{"../docs/tutorial.md", "../docs/feedback.md"}

// newcomer follows the tutorial, with a terminal for each command that keeps running.
type newcomer struct {
	*user
	labelling, server *process
	printed           strings.Builder
}

func TestTheTutorialFromUnlabelledTicketsToASchedule(t *testing.T) {
	cacheTinyEncoder(t)
	n := &newcomer{user: newUser(t)}
	for _, line := range readPage(t, tutorialPages[0]).commands() {
		n.follow(line)
	}
	for _, outcome := range []string{
		"topics in 2,000 rows",
		"Finished: round 1 was the last.",
		"Wrote 400 labels",
		"of 400 held-out rows need no person, and at least 96",
		"support@1 scored 2,000 rows",
		`"predicted":"double_charge"`,
		"Of 2,000 rows of feedback",
		"which also calibrates",
		"The data has not changed since support@2",
	} {
		require.Contains(t, n.printed.String(), outcome)
	}
	for _, row := range n.readCSV("reviewed/thursday.csv") {
		require.Equal(t, row["decision"] == "review" || row["spot_check"] == "true", row["label"] != "", "who answered %v", row)
	}
	for _, line := range readPage(t, tutorialPages[1]).commands() {
		n.follow(line)
	}
}

// follow carries out one line. Servers get a free loopback port, and training tries one model.
func (n *newcomer) follow(line string) {
	n.t.Log(line)
	switch starts := func(words string) bool { return strings.HasPrefix(line, words) }; {
	case starts("cd ~/.sluice/"):
		n.folder = filepath.Join(n.home, strings.TrimPrefix(line, "cd ~/.sluice/"))
	case starts("curl "):
		n.post(line)
	case starts("sluice label start"):
		n.labelling = n.shell(line + " --model linear")
		n.labelling.await("wait for people")
	case starts("sluice label serve"), starts("sluice serve"):
		n.server = n.shell(line + " --listen 127.0.0.1:0")
		n.server.await("Ctrl-C")
	case starts("sluice label import"):
		n.shell(line).succeed()
		n.printed.WriteString(n.labelling.succeed())
	case starts("sluice train"):
		n.printed.WriteString(n.shell(line + " --model linear").succeed())
	default:
		n.printed.WriteString(n.shell(line).succeed())
	}
}

func (n *newcomer) shell(line string) *process {
	if arguments, isSluice := strings.CutPrefix(line, "sluice "); isSluice {
		line = `exec "$0" ` + arguments
	}
	return n.launch(exec.Command("sh", "-c", line, binary))
}

// post sends a curl command's request to the server that was started last.
func (n *newcomer) post(line string) {
	request := regexp.MustCompile(`^curl localhost:8320(\S+) -d '(.*)'$`).FindStringSubmatch(line)
	require.NotNil(n.t, request, line)
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(n.server.stdout.String())
	response, err := http.Post(address+request[1], "application/x-www-form-urlencoded", strings.NewReader(request[2]))
	require.NoError(n.t, err)
	defer response.Body.Close()
	_, err = io.Copy(&n.printed, response.Body)
	require.NoError(n.t, err)
}

func TestTheSimulatedPersonLeavesOtherFilesAlone(t *testing.T) {
	u := newUser(t)
	const mine = "text,label\nplease call me back,callback\n"
	u.write("mine.csv", mine)
	u.refused("row 2, has no text of the tutorial's tickets", "demo", "answer", "mine.csv")
	require.Equal(t, mine, u.read("mine.csv"))
	u.refused("cannot read", "demo", "answer", "absent.csv")
	u.refused("unknown flag", "demo", "train", "--loudly")
}

func TestAModelThatPromisesNothingDoesNotSayThatItsPromiseHolds(t *testing.T) {
	u, _ := withPool(t)
	printed := u.run("train", "few.csv", "--text", "text", "--label", "topic", "--model", "linear", "--name", "m")
	require.Contains(t, printed, "Nothing can be promised yet")
	require.Contains(t, printed, "A promise would hold for rows like a random sample")
	require.NotContains(t, printed, "promise holds")
}
