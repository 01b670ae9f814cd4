// Command build packs the lexicon and trains the tagger. run.sh makes its inputs, and runs it:
//
//	build words.tsv examples.jsonl table.bin network.bin
package main

import (
	"errors"
	"log"
	"os"
)

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: build words.tsv examples.jsonl table.bin network.bin")
	}
	words, err := readWords(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	table, err := packLexicon(words)
	if err != nil {
		log.Fatal(err)
	}
	examples, err := readExamples(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	network, err := train(table, examples)
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(os.WriteFile(os.Args[3], []byte(table), 0o644), os.WriteFile(os.Args[4], network, 0o644)); err != nil {
		log.Fatal(err)
	}
}
