package starter

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/labelling/simulate"
	"github.com/sluiceml/sluice/internal/usererr"
)

// tutorialTickets returns the tickets of docs/tutorial.md: those at hand on its first day, and those that come later.
func tutorialTickets() (inbox, later []generate.Ticket) {
	tickets := generate.Desk{Rows: 4000, Seed: 11, Vague: 0.05, Rambling: 0.2}.Tickets()
	return tickets[:2000], tickets[2000:]
}

// tutorialCodebook is what a person might make of the topics that discover finds in the inbox.
const tutorialCodebook = `code,description
late_delivery,The parcel has not arrived or its tracking is stuck
damaged_item,The item or its box arrived broken
change_address,The order should go to another address
double_charge,One order was charged twice
refund_status,A refund has not arrived
invoice,An invoice or receipt is missing or wrong
password,The customer cannot log in
close_account,The customer wants their account or data deleted
`

type tutorialFolder struct {
	Folder string `json:"folder"`
}

func (a *app) demoTutorialCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "tutorial",
		Short:   "Write the generated tickets that the tutorial uses",
		Example: "  sluice demo tutorial",
		Args:    takes(),
		RunE: func(*cobra.Command, []string) error {
			folder, err := a.home.Make("tutorial")
			if err != nil {
				return err
			}
			if err := writeTutorial(&demo{app: a, folder: folder}); err != nil {
				return err
			}
			return show(a, tutorialFolder{folder}, func(w io.Writer, made tutorialFolder) {
				fmt.Fprintf(w, "Generated inbox.csv, thursday.csv and codebook.csv.\nNext: cd %s\n", made.Folder)
			})
		},
	}
}

func writeTutorial(d *demo) error {
	inbox, later := tutorialTickets()
	for name, tickets := range map[string][]generate.Ticket{"inbox.csv": inbox, "thursday.csv": later} {
		if _, err := d.generate(name, func(w io.Writer) error { return generate.WriteUnlabelled(w, tickets) }); err != nil {
			return err
		}
	}
	_, err := d.write("codebook.csv", tutorialCodebook)
	return err
}

type simulatedAnswers struct {
	Rows     int `json:"rows"`
	Answered int `json:"answered"`
}

func (a *app) demoAnswerCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "answer FILE",
		Short: "Simulate the people who label the tutorial's tickets",
		Long: `Fill in the column label of a CSV file of the tutorial's tickets, in place, with the
topic from which each was generated. In the tasks of "sluice label export", every row
is answered. In the output of "sluice predict", only the reviews and spot checks are.`,
		Example: "  sluice demo answer tasks.csv",
		Args:    takes("FILE"),
		RunE: func(_ *cobra.Command, args []string) error {
			result, err := answerTutorialFile(args[0])
			if err != nil {
				return err
			}
			return show(a, result, func(w io.Writer, done simulatedAnswers) {
				fmt.Fprintf(w, "A simulated person answered %d of the %d rows of %s.\n", done.Answered, done.Rows, args[0])
			})
		},
	}
}

// answerTutorialFile changes the file only if every row that needs an answer is one of the tutorial's tickets.
func answerTutorialFile(path string) (simulatedAnswers, error) {
	table, err := readAnswerSheet(path)
	if err != nil {
		return simulatedAnswers{}, err
	}
	topicOf, err := tutorialTopics()
	if err != nil {
		return simulatedAnswers{}, err
	}
	header, done := table[0], simulatedAnswers{Rows: len(table) - 1}
	for i, row := range table[1:] {
		cell := func(column string) *string {
			if at := slices.Index(header, column); at >= 0 {
				return &row[at]
			}
			return new(string)
		}
		if *cell("decision") == "auto" && *cell("spot_check") != "true" {
			continue
		}
		topic := topicOf(*cell("text"))
		if topic == "" {
			return done, usererr.New("%s, row %d, has no text of the tutorial's tickets", path, i+2).
				Then("use the files that `sluice demo tutorial` writes")
		}
		*cell("label"), *cell("worker") = topic, "simulated"
		done.Answered++
	}
	return done, atomicfile.Write(path, atomicfile.Shared, func(w io.Writer) error { return csv.NewWriter(w).WriteAll(table) })
}

// readAnswerSheet returns a CSV file's header and rows, with a column label added if it has none.
func readAnswerSheet(path string) ([][]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usererr.New("cannot read the file: %v", err)
	}
	defer file.Close()
	table, err := csv.NewReader(file).ReadAll()
	if err != nil || len(table) == 0 {
		return nil, usererr.New("%s is not a CSV file with a header", path)
	}
	if !slices.Contains(table[0], "label") {
		for i := range table {
			table[i] = append(table[i], "")
		}
		table[0][len(table[0])-1] = "label"
	}
	return table, nil
}

// tutorialTopics returns the topic of a ticket's text, as written or as labellers see it, and "" for any other text.
func tutorialTopics() (func(text string) string, error) {
	topics := map[string]string{}
	for _, ticket := range slices.Concat(tutorialTickets()) {
		topics[ticket.Text] = ticket.Topic
	}
	anonymized, err := simulate.Truth(topics)
	return func(text string) string { return cmp.Or(topics[text], anonymized(text)) }, err
}
