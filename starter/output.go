package starter

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"

	"github.com/sluiceml/sluice/internal/report"
)

// show prints a command's result: as one JSON object with --json, and otherwise for people.
func show[R any](a *app, result R, forPeople func(io.Writer, R)) error {
	if a.summary != nil {
		forPeople(a.summary, result)
	}
	if a.json {
		return a.printJSON(result)
	}
	var text bytes.Buffer
	forPeople(&text, result)
	_, err := a.stdout.Write(text.Bytes())
	return err
}

func (a *app) printJSON(result any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// printTable prints rows under a header, in aligned columns.
func printTable(w io.Writer, header []string, rows [][]string) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(header, "\t"))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // It writes to show's buffer, which cannot fail.
}

// printReportTable prints a table of a report after a blank line and its title, if it has any rows.
func printReportTable(w io.Writer, title string, table report.Table) {
	if len(table.Rows) == 0 {
		return
	}
	var header []string
	for _, column := range table.Columns {
		header = append(header, printable(column.Name))
	}
	fmt.Fprintln(w)
	if title != "" {
		fmt.Fprintln(w, title)
	}
	printTable(w, header, table.Rows)
}

// printNotes prints what the user should know beside a result.
func printNotes(w io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(w, "Note:", printable(note))
	}
}

// printable keeps users' text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// commandLine returns a sluice command as it would be typed into a POSIX shell.
func commandLine(args []string) string {
	line := "sluice"
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@=,+%", r)
	}
	for _, arg := range args {
		if arg == "" || strings.ContainsFunc(arg, special) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		line += " " + arg
	}
	return line
}
