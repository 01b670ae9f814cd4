package starter

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/vectors"
)

const maxNeighbours = 1000

type neighbourhood struct {
	Word       string              `json:"word"`
	Neighbours []vectors.Neighbour `json:"neighbours"`
}

type neighboursResult struct {
	Words []neighbourhood `json:"words"`
}

func (a *app) neighboursCommand() *cobra.Command {
	var top int
	command := &cobra.Command{
		Use:     "neighbours VECTORS WORD...",
		Aliases: []string{"neighbors"},
		Short:   "Show the words nearest to a word in a file of vectors",
		Example: "  sluice neighbours vectors.txt refund driver",
		Args:    takes("VECTORS", "WORD..."),
		RunE: func(command *cobra.Command, args []string) error {
			if top < 1 || top > maxNeighbours {
				return misuse(command, "--top is %d; it must be from 1 to %d", top, maxNeighbours)
			}
			result, err := findNeighbours(args[0], args[1:], top)
			if err != nil {
				return err
			}
			return show(a, result, printNeighbours)
		},
	}
	command.Flags().IntVar(&top, "top", 10, "neighbours to show for each word")
	return command
}

func findNeighbours(path string, words []string, top int) (result neighboursResult, err error) {
	table, err := steps.ReadVectors(path, 0)
	if err != nil {
		return result, err
	}
	for _, word := range words {
		i := slices.Index(table.Words, word)
		if i < 0 {
			i = slices.Index(table.Words, strings.ToLower(word))
		}
		if i < 0 {
			return result, usererr.New("%s has no vector for %q", path, word).Then("did you mean %q?", usererr.Nearest(word, table.Words))
		}
		result.Words = append(result.Words, neighbourhood{table.Words[i], table.Nearest(i, top)})
	}
	return result, nil
}

func printNeighbours(w io.Writer, result neighboursResult) {
	var rows [][]string
	for _, around := range result.Words {
		for _, neighbour := range around.Neighbours {
			rows = append(rows, []string{around.Word, neighbour.Word, fmt.Sprintf("%.3f", neighbour.Similarity)})
		}
	}
	printTable(w, []string{"WORD", "NEIGHBOUR", "COSINE"}, rows)
}
