// Package job defines the jobs that Sluice runs: their settings, defaults and validation, and their form as files.
package job

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluiceml/sluice/datasets"
)

// Spec is a pointer to the settings of one kind of job. Its JSON keys are the keys of the job file.
// A field whose default is not its zero value must not be omitempty, or an explicit zero would turn into the default.
type Spec interface {
	// Kind is the job file's "kind".
	Kind() string
	// Title is a word that tells this job from others of its kind: the model's name, or the output file's.
	Title() string
	// SetDefaults is called on an empty spec, before any flag or key is applied.
	SetDefaults()
	// Validate checks the settings alone. It does no I/O, since workflows call it too.
	Validate() error
	// Paths points at the fields that name things outside the job.
	Paths() Paths
}

// SpecOf constrains a type parameter to the Spec that points at S.
type SpecOf[S any] interface {
	*S
	Spec
}

// Paths points into a Spec. Fields that are empty are ignored.
type Paths struct {
	Tables   []*datasets.Source // tables that are read
	Files    []*string          // other files that are read
	Models   []*string          // models that are read: a version in the store, or an exported file
	Encoders []*string          // pretrained encoders that are read: a name on the hub, or a folder
	Outputs  []*string          // files or ClickHouse tables that are written
}

// Request is the input of every job's workflow.
type Request[S any] struct {
	Job S `json:"job"`
	// FilesQueue is the task queue of the machine that has the job's local files. If it is empty, every worker has them.
	FilesQueue string `json:"files_queue,omitempty"`
	// Schedule names the schedule that started the run; it is empty in a run by hand.
	Schedule string `json:"schedule,omitempty"`
	// Window, if set, is the window of each of the job's queries that uses one.
	Window *datasets.Window `json:"window,omitempty"`
}

// UnmarshalJSON fills in the job's defaults, so that any Temporal client can send only the keys that it cares about.
func (r *Request[S]) UnmarshalJSON(data []byte) error {
	if spec, ok := any(&r.Job).(Spec); ok {
		spec.SetDefaults()
	}
	type plain Request[S]
	return json.Unmarshal(data, (*plain)(r))
}

// Anchor makes the spec's local paths absolute, taking them as relative to folder, which is itself absolute.
func Anchor(spec Spec, folder string) {
	paths := spec.Paths()
	locations := append(paths.Files, paths.Outputs...)
	for _, table := range paths.Tables {
		locations = append(locations, &table.Path)
	}
	for _, model := range paths.Models {
		*model = AnchorModel(*model, folder)
	}
	for _, encoder := range paths.Encoders {
		*encoder = anchorEncoder(*encoder, folder)
	}
	for _, location := range locations {
		if IsFile(*location) && !filepath.IsAbs(*location) && !datasets.InMemory(*location) {
			*location = filepath.Join(folder, *location)
		}
	}
}

// IsFile reports whether a location names a file or folder, rather than nothing, a standard stream or ClickHouse.
func IsFile(location string) bool {
	return location != "" && location != "-" && datasets.Source{Path: location}.IsLocal()
}

// ModelExtension ends the name of an exported model file.
const ModelExtension = ".sluice"

// IsModelFile reports whether a model is given as a path, rather than as a name in the store.
func IsModelFile(model string) bool {
	return filepath.Ext(model) == ModelExtension || model != "" && filepath.Base(model) != model
}

// Sealer is a Spec with settings that must not be readable in a workflow's history or a model.
type Sealer interface {
	// Seal replaces those settings by a form that acts alike. It is called before the job leaves the command.
	Seal()
}

// Seal seals a spec, if it has anything to seal.
func Seal(spec Spec) {
	if sealer, ok := spec.(Sealer); ok {
		sealer.Seal()
	}
}

// AnchorModel makes a model's path absolute, if it is one. A bare name with an extension is, if folder has such a file.
func AnchorModel(model, folder string) string {
	if filepath.IsAbs(model) || datasets.InMemory(model) {
		return model
	}
	path := filepath.Join(folder, model)
	if info, err := os.Stat(path); IsModelFile(model) || err == nil && info.Mode().IsRegular() && filepath.Ext(model) != "" {
		return path
	}
	return model
}

// anchorEncoder makes an encoder's path absolute, if it is one. What could be a name on the hub is, if folder has such a folder.
func anchorEncoder(encoder, folder string) string {
	if encoder == "" || encoder == AutoEncoder || encoder == NoEncoder || filepath.IsAbs(encoder) {
		return encoder
	}
	path := filepath.Join(folder, encoder)
	if info, err := os.Stat(path); strings.HasPrefix(encoder, ".") || err == nil && info.IsDir() {
		return path
	}
	return encoder
}

// EncoderFolders returns the encoders of an anchored spec that are folders.
func (p Paths) EncoderFolders() (folders []string) {
	for _, encoder := range p.Encoders {
		if filepath.IsAbs(*encoder) {
			folders = append(folders, *encoder)
		}
	}
	return folders
}

// SetWindow gives a window to each of the spec's queries that uses one. With nil, they have none.
func SetWindow(spec Spec, window *datasets.Window) {
	for _, table := range spec.Paths().Tables {
		if table.UsesWindow() {
			table.Window = window
		}
	}
}
