package job

import (
	"cmp"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/spikes"
)

// AlertKind is what a monitor can notice.
type AlertKind string

// The kinds of alert.
const (
	Spike      AlertKind = "spike"
	LabelMix   AlertKind = "label_mix"
	Confidence AlertKind = "confidence"
	AutoShare  AlertKind = "auto_share"
	Precision  AlertKind = "precision"
	Volume     AlertKind = "volume"
)

// DefaultVolumeFall also serves the schedules that were stored with no drift.volume.
const DefaultVolumeFall = 0.7

// Monitor looks for changes in stored predictions.
type Monitor struct {
	Data     datasets.Source `json:"data"`
	Name     string          `json:"name,omitempty"` // the model whose rows are watched, if the table has several
	Time     string          `json:"time"`
	TimeZone string          `json:"time_zone"`     // whose hours and weekdays customers keep
	Out      string          `json:"out,omitempty"` // the dashboard; by default it is in the store

	// People's labels are in the column Label: of Checked, joined on ID, or else of Data.
	Label       string          `json:"label,omitempty"`
	Checked     datasets.Source `json:"checked,omitzero"`
	ID          string          `json:"id"`
	CheckedRows int             `json:"checked_rows"`        // how many of a version's newest spot checks count
	Precision   float64         `json:"precision,omitempty"` // in place of each version's own promise

	Days        int           `json:"days"`         // how far back spikes are listed and charts go
	RecentHours int           `json:"recent_hours"` // what counts as now, for drift and for alerts
	Spikes      spikes.Config `json:"spikes"`
	Drift       Drift         `json:"drift"`

	Retrain   string      `json:"retrain,omitempty"` // the id of a schedule to trigger
	RetrainOn []AlertKind `json:"retrain_on"`
}

// Drift holds the least changes that are worth an alert, as shares of 1.
type Drift struct {
	LabelMix   float64 `json:"label_mix"`
	Confidence float64 `json:"confidence"`
	AutoShare  float64 `json:"auto_share"`
	Volume     float64 `json:"volume"` // of a fall
}

// Kind implements Spec.
func (*Monitor) Kind() string { return "monitor" }

// Title implements Spec.
func (m *Monitor) Title() string { return cmp.Or(m.Name, "predictions") }

// SetDefaults implements Spec.
func (m *Monitor) SetDefaults() {
	m.Time, m.TimeZone, m.ID = "time", "UTC", "id"
	m.Days, m.RecentHours, m.CheckedRows = 35, 24, 500
	m.Spikes, m.Drift = spikes.Default(), Drift{LabelMix: 0.15, Confidence: 0.05, AutoShare: 0.05, Volume: DefaultVolumeFall}
	m.RetrainOn = []AlertKind{LabelMix, Confidence, AutoShare, Precision}
}

// Paths implements Spec.
func (m *Monitor) Paths() Paths {
	return Paths{Tables: []*datasets.Source{&m.Data, &m.Checked}, Outputs: []*string{&m.Out}}
}

// Zone returns the time zone.
func (m *Monitor) Zone() (*time.Location, error) {
	zone, err := time.LoadLocation(m.TimeZone)
	if err != nil {
		return nil, usererr.New("there is no time zone %q", m.TimeZone).Then("name one such as Europe/Berlin or Asia/Jakarta")
	}
	return zone, nil
}

// Validate implements Spec.
func (m *Monitor) Validate() error {
	switch {
	case m.Data.UsesWindow() || m.Checked.UsesWindow():
		return usererr.New("a monitor needs weeks of history, and a schedule's window would hide them").
			Then("bound the query with time > now() - INTERVAL 9 WEEK")
	case m.Checked.Path != "" && m.Label == "":
		return usererr.New("the checked rows have no column of labels named").Then("name it with --label")
	case m.Out != "" && !IsFile(m.Out):
		return usererr.New("the dashboard can only be written to a file").Then("give --out a name such as dashboard.html")
	case m.Name != "" && store.CheckName(m.Name) != nil:
		return usererr.New("%q is not a model's name", m.Name).Then("give --name the name alone, with no version")
	}
	return usererr.First(
		checkData(m.Data.Path),
		usererr.Between("days", m.Days, 1, 366), usererr.Between("recent_hours", m.RecentHours, 1, min(7, m.Days)*24),
		usererr.Between("checked_rows", m.CheckedRows, 1, 1_000_000), usererr.Between("precision", m.Precision, 0, 0.9999),
		usererr.Between("spikes.false_alarms", m.Spikes.FalseAlarms, 0.001, 100),
		usererr.Between("spikes.min_ratio", m.Spikes.MinRatio, 1, 1000),
		usererr.Between("spikes.min_rows", m.Spikes.MinRows, 1, 1_000_000_000), usererr.Between("drift.label_mix", m.Drift.LabelMix, 0, 1),
		usererr.Between("drift.confidence", m.Drift.Confidence, 0, 1), usererr.Between("drift.auto_share", m.Drift.AutoShare, 0, 1),
		usererr.Between("drift.volume", cmp.Or(m.Drift.Volume, DefaultVolumeFall), 0.01, 1),
		usererr.OneOf("retrain_on", []AlertKind{Spike, LabelMix, Confidence, AutoShare, Precision, Volume}, m.RetrainOn...),
	)
}
