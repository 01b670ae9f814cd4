package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// plantedPeople are made up. Each is repeated often enough to enter any vocabulary.
var plantedPeople = []string{
	"My name is Quillon Vandersloot, write to q.vandersloot@mailbox.example",
	"Call +44 7700 900461 or come to 41 Wrenfield Road, Leeds LS6 4QZ. Regards, Zephyrine",
	"<p>Card 4929 7361 0458 2217, IBAN DE89370400440532013000</p>",
	"我叫欧阳铮，手机13987650214",
	"It is about project moonquartz, from 203.0.113.77",
}

// plantedSecrets are too long to turn up by chance in ids or weights. A network keeps two Han characters with a space between.
var plantedSecrets = []string{
	"quillon", "vandersloot", "mailbox.example", "7700 900461", "wrenfield", "ls6 4qz", "zephyrine", "4929 7361",
	"370400440532013000", "阳铮", "阳 铮", "13987650214", "moonquartz", "203.0.113.77", plantedKey,
}

// complaint returns a row's text and label. Some labels are wrong, since mistakes are what a report quotes.
func complaint(row int) (text, label string) {
	topics := [][2]string{{"billing", "the fare was overcharged"}, {"lost", "I left an umbrella behind"}, {"app", "the screen froze"}}
	if row%11 == 0 {
		return topics[row%3][1], topics[(row+1)%3][0]
	}
	return topics[row%3][1], topics[row%3][0]
}

func TestTrainingKeepsNoPersonalData(t *testing.T) {
	u := newUser(t)
	u.env = []string{"SLUICE_PSEUDONYM_KEY=" + plantedKey}
	table := "text,label\n"
	for row := range 600 {
		topic, label := complaint(row)
		table += fmt.Sprintf("\"Trip %d: %s. %s\",%s\n", row, topic, plantedPeople[row%len(plantedPeople)], label)
	}
	u.write("tickets.csv", table)

	training := u.start("train", "tickets.csv", "--text", "text", "--label", "label", "--name", "routing", "--effort", "quick",
		"--test", "tickets.csv", "--corpus", "tickets.csv", "--set", "anonymize.pseudonyms=true", "--set", "anonymize.deny=moonquartz")
	printed := strings.ToLower(training.succeed() + training.stderr.String())
	for _, secret := range plantedSecrets {
		if strings.Contains(printed, secret) {
			t.Errorf("%q was printed", secret)
		}
	}

	// A search that cannot see ordinary words would prove nothing.
	var inReport, inOthers bool
	for where, content := range u.requireNoTrace(plantedSecrets...) {
		if strings.Contains(content, "overcharged") {
			isReport := strings.HasSuffix(where, ".html")
			inReport, inOthers = inReport || isReport, inOthers || !isReport
		}
	}
	if !inReport || !inOthers {
		t.Errorf("the rows' other words were found in the report: %v; in stored text or vocabularies: %v", inReport, inOthers)
	}
}
