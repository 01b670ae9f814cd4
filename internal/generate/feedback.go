package generate

import (
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
)

// Feedback writes riders' comments as CSV with the columns id and text. About half hold made-up personal data.
func Feedback(w io.Writer, rows int) error {
	random := rand.New(rand.NewPCG(5, 5))
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	table := [][]string{{"id", "text"}}
	for row := range rows {
		given, family := oneOf("Amara", "Tomasz", "Priya", "Daniel", "Siti"), oneOf("Okafor", "Lindqvist", "Tanaka", "Moreno")
		comment := oneOf(
			"The driver was "+oneOf("rude", "impolite", "unfriendly", "impatient")+" and shouted at us.",
			"The "+oneOf("fare", "price", "charge", "fee")+" was higher than the estimate, so please refund the difference.",
			"I left my "+oneOf("wallet", "bag", "umbrella", "jacket")+" on the back seat.",
			"The app "+oneOf("crashed", "froze", "hung", "closed")+" while I was booking.",
			"Thank you for a "+oneOf("smooth", "pleasant", "comfortable", "quiet")+" ride to the airport.",
		)
		if random.IntN(2) == 0 {
			comment += oneOf(
				fmt.Sprintf(" Call me on +44 7700 900%03d. Regards, %s", random.IntN(1000), given),
				fmt.Sprintf(" My name is %s %s, and my email is %[2]s%d@example.com.", given, family, random.IntN(100)),
				fmt.Sprintf(" The pickup was at %d %s.", 1+random.IntN(200), oneOf("Orchard Road", "Mill Lane", "Harbour Street")),
			)
		}
		table = append(table, []string{strconv.Itoa(row + 1), comment})
	}
	return csv.NewWriter(w).WriteAll(table)
}
