package starter

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/runs"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
)

// kind ties a job's settings S to its check, its workflow and its result R.
type kind[S any, P job.SpecOf[S], R any] struct {
	// check finds bad input within a second or so, before a run starts: it reads only the first rows.
	check func(context.Context, steps.Env, S) error
	// inspect, if set, takes longer for `sluice check`, and returns what the user should know about the data.
	inspect  steps.Func[S, []string]
	workflow func(workflow.Context, job.Request[S]) (R, error)
	// direct, if set, does the whole job in this process. The job's own command uses it when its data are local files.
	direct steps.Func[S, R]
	// complete, if set, adds to the workflow's result what was too large for a history.
	complete steps.Func[R, R]
	print    func(io.Writer, R)
	// liveInputs says that the job's files may change while it runs, as a log does.
	liveInputs bool
}

// jobKind is a kind with its types hidden, for the commands that take any job.
type jobKind interface {
	newSpec() job.Spec
	// examine checks a job and its data, and returns remarks about them.
	examine(ctx context.Context, a *app, spec job.Spec) ([]string, error)
	// run runs a job as a workflow, and prints its result.
	run(ctx context.Context, a *app, spec job.Spec) error
	// workflowName is the name by which any client starts the job.
	workflowName() string
	// showEncoded prints the result of a run that a schedule started.
	showEncoded(ctx context.Context, a *app, encoded []byte) error
}

// defaults returns a spec on which no key has been set.
func (kind[S, P, R]) defaults() P {
	spec := P(new(S))
	spec.SetDefaults()
	return spec
}

func (k kind[S, P, R]) newSpec() job.Spec { return k.defaults() }

func (k kind[S, P, R]) examine(ctx context.Context, a *app, spec job.Spec) ([]string, error) {
	for _, table := range spec.Paths().Tables {
		if table.UsesWindow() && table.Window == nil { // A schedule will give it a window. Until then, the check reads all rows.
			table.Window = &datasets.Window{End: time.Now()}
		}
	}
	if _, err := runs.Fingerprint(ctx, a.env(), spec); err != nil {
		return nil, err
	}
	if err := k.check(ctx, a.env(), *spec.(P)); err != nil || k.inspect == nil {
		return nil, err
	}
	return k.inspect(ctx, a.env(), *spec.(P))
}

func (k kind[S, P, R]) run(ctx context.Context, a *app, spec job.Spec) error {
	result, err := k.launch(ctx, a, spec.(P))
	if err != nil {
		return err
	}
	return k.showWhole(ctx, a, spec, result)
}

func (k kind[S, P, R]) workflowName() string {
	return strings.TrimPrefix(path.Ext(runtime.FuncForPC(reflect.ValueOf(k.workflow).Pointer()).Name()), ".")
}

func (k kind[S, P, R]) showEncoded(ctx context.Context, a *app, encoded []byte) error {
	var result R
	if err := json.Unmarshal(encoded, &result); err != nil {
		return err
	}
	return k.showWhole(ctx, a, k.defaults(), result)
}

// showWhole completes a workflow's result, and prints it.
func (k kind[S, P, R]) showWhole(ctx context.Context, a *app, spec job.Spec, result R) (err error) {
	if k.complete != nil {
		if result, err = k.complete(ctx, a.env(), result); err != nil {
			return err
		}
	}
	return k.show(a, spec, result)
}

// launch runs a valid job as a workflow, or carries on with the open run of the same job on the same data.
func (k kind[S, P, R]) launch(ctx context.Context, a *app, spec P) (result R, err error) {
	job.Seal(spec)
	if !k.liveInputs {
		a.inputsUnchanged = datasets.Watch(spec.Paths().Sources()...)
		defer func() { a.inputsUnchanged = nil }()
	}
	id, err := runs.ID(ctx, a.env(), spec)
	if err != nil {
		return result, err
	}
	// On a cluster only the workers read ClickHouse, since this machine may have no credentials for it.
	if a.temporalAddress == "" || readsOnlyFiles(spec) {
		if err := k.check(ctx, a.env(), *spec); err != nil {
			return result, err
		}
	}
	temporal, err := a.connect(ctx)
	if err != nil {
		return result, err
	}
	return runs.Execute(ctx, temporal.Client, id, k.workflow, spec, a.newProgress())
}

// runAtOnce does a valid job in this process, with no server, and prints its result.
func (k kind[S, P, R]) runAtOnce(ctx context.Context, a *app, spec P) error {
	display := newDisplay(a.stderr, a.brief)
	env := a.env()
	env.Host = display.host(a.threads, spec.Kind()+" "+spec.Title())
	result, err := k.direct(ctx, env, *spec)
	display.close()
	if err != nil {
		return err
	}
	return k.show(a, spec, result)
}

// show prints a result, on standard error if the job's table has gone to standard output.
func (k kind[S, P, R]) show(a *app, spec job.Spec, result R) error {
	if slices.ContainsFunc(spec.Paths().Outputs, func(out *string) bool { return *out == "-" }) {
		a = &app{stdout: a.stderr, json: a.json}
	}
	return show(a, result, k.print)
}

// ready validates a job, and makes its paths absolute.
func ready(spec job.Spec) error {
	if err := spec.Validate(); err != nil {
		return err
	}
	for _, table := range spec.Paths().Tables {
		if table.Path != "" {
			if err := table.Check(); err != nil {
				return err
			}
		}
	}
	folder, err := os.Getwd()
	if err != nil {
		return err
	}
	job.Anchor(spec, folder)
	return spec.Paths().CheckOutputs()
}

func readsOnlyFiles(spec job.Spec) bool {
	return !slices.ContainsFunc(spec.Paths().Tables, (*datasets.Source).IsClickHouse)
}

// findKind returns the kind with the given name. Messages say that the name was found in where.
func findKind(name, where string) (jobKind, error) {
	var names []string
	for _, k := range kinds() {
		if k.newSpec().Kind() == name {
			return k, nil
		}
		names = append(names, k.newSpec().Kind())
	}
	if name == "" {
		return nil, usererr.New("%s has no \"kind\"", where).Then("add one of: %s", strings.Join(names, ", "))
	}
	return nil, usererr.New("%s: unknown kind %q", where, name).Then("did you mean %q?", usererr.Nearest(name, names))
}
