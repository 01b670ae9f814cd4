package classifier_test

import (
	"bytes"
	"fmt"
	"log"
	"os"

	"github.com/sluiceml/sluice/models/classifier"
)

// The model was trained on generated tickets, and written by `sluice models export`.
func Example() {
	file, err := os.ReadFile("testdata/tickets.sluice")
	if err != nil {
		log.Fatal(err)
	}
	model, err := classifier.Read(bytes.NewReader(file), int64(len(file))) // Goroutines can share it.
	if err != nil {
		log.Fatal(err)
	}
	predictor, err := model.NewPredictor(nil) // Each needs its own.
	if err != nil {
		log.Fatal(err)
	}

	// A row has one text for each of model.Inputs.Text, and one option for each of model.Inputs.Options.
	rows := []classifier.Input{{Text: []string{"I was charged twice for one order"}}, {Text: []string{"???"}}}
	for _, prediction := range predictor.Predict(rows, 3) {
		if prediction.Auto {
			fmt.Println("route to", prediction.Labels[0])
		} else {
			fmt.Println("ask a person, with", len(prediction.Suggestions), "suggestions")
		}
	}
	// Output:
	// route to double_charge
	// ask a person, with 3 suggestions
}
