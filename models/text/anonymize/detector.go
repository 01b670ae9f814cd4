package anonymize

import "strings"

// Detector is a further model of personal data. It returns the spans of each text, in order and without overlap. Their
// labels are as CheckLabel returns them.
type Detector func(texts []string) [][]Span

// Detected is what a Detector found in one text, for RewriteWith.
type Detected struct{ findings []finding }

// Detect shows a detector the texts as the built-in ones see them, with their escapes undone.
func Detect(detector Detector, texts []string) []Detected {
	views := make([]string, len(texts))
	var v view
	for i, text := range texts {
		v.read(text, true)
		views[i] = strings.Clone(v.text)
	}
	detected := make([]Detected, len(texts))
	for i, spans := range detector(views) {
		if len(spans) == 0 {
			continue
		}
		var starts []int // of each code point
		for at := range views[i] {
			starts = append(starts, at)
		}
		starts = append(starts, len(views[i]))
		for _, span := range spans {
			f := finding{start: starts[span.Start], end: starts[span.End], label: span.Label}
			detected[i].findings = append(detected[i].findings, f)
		}
	}
	return detected
}
