// Package labelling keeps a labelling project: its pool of rows, the tasks chosen from it, the people who answer them
// and the checks on their work. A project is one SQLite file, which several processes may use at once.
package labelling

import (
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/crowd"
)

// Label is a class that labellers may choose.
type Label struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// Setup is what a project fixes when it is created.
type Setup struct {
	Name string `json:"name"`
	// Origin is a digest of the job and data that the project was created from. Labellers cannot know it, so it also
	// seeds the order of tasks and choices, and when gold is asked.
	Origin  string   `json:"origin"`
	Labels  []Label  `json:"labels"`
	Options []string `json:"options"` // the names of the option columns
}

// spellings maps each folded answer that a project accepts to the way it is written.
func (s Setup) spellings() map[string]string {
	spellings := map[string]string{classifier.Fold(crowd.NoneOfTheAbove): crowd.NoneOfTheAbove}
	for _, label := range s.Labels {
		spellings[classifier.Fold(label.Name)] = label.Name
	}
	return spellings
}
