package starter

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/stdio"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
)

func (s *stdioServer) runJob(ctx context.Context, request stdio.Job, memory *datasets.Memory, reply *stdio.Reply) error {
	k, spec, err := requestedJob(request)
	if err != nil {
		return err
	}
	var result, summary bytes.Buffer
	a := *s.app
	a.stdout, a.stderr, a.summary, a.json = &result, s.client, &summary, true
	if request.Unregistered {
		remove, err := a.moveToScratchHome(ctx, spec, memory)
		if err != nil {
			return err
		}
		defer func() {
			if ctx.Err() == nil { // An interrupted run stays, so that the same request resumes it.
				remove()
			}
		}()
	}
	run := k.perform
	if request.AsWorkflow {
		run = k.run
	}
	// A resumed or followed run may have written its tables in another process. The next run then reuses its steps.
	const mostRuns = 3
	for runs := 0; runs == 0 || slices.ContainsFunc(spec.Paths().Outputs, func(out *string) bool { return memory.Lacks(*out) }); runs++ {
		if runs == mostRuns {
			return errors.New("other processes are running the same job, and they got its tables\nNext: run it again")
		}
		result.Reset()
		summary.Reset()
		if err := run(ctx, &a, spec); err != nil {
			return err
		}
	}
	reply.Result, reply.Summary, reply.Reusable = result.Bytes(), summary.String(), a.connection == nil
	err = a.addProducts(ctx, request, reply)
	if page, has := reply.Files[stdio.ReportFile]; has && request.Unregistered {
		reply.AddFile(stdio.ReportFile, report.WithStatus(page, "Not registered: this model was fitted without a name."))
	}
	return err
}

// requestedJob returns the valid job that a client asks for.
func requestedJob(request stdio.Job) (k jobKind, spec job.Spec, err error) {
	if request.File != "" {
		k, spec, err = readJob(request.File, overrides{keys: request.Keys})
	} else if k, err = findKind(request.Kind, "the job"); err == nil {
		spec = k.newSpec()
		if err = job.SetKeys(spec, request.Keys); err == nil {
			err = ready(spec)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	paths := spec.Paths()
	writesStdout := slices.ContainsFunc(paths.Outputs, func(out *string) bool { return *out == "-" })
	if writesStdout || slices.ContainsFunc(paths.Sources(), datasets.Source.IsStdin) {
		return nil, nil, usererr.New("a job that Python runs has no standard input or output").Then("give a frame or a file in place of -")
	}
	return k, spec, nil
}

// moveToScratchHome gives the app a store and a Temporal server that only this job uses. The models that it reads come along.
func (a *app) moveToScratchHome(ctx context.Context, spec job.Spec, memory *datasets.Memory) (remove func(), err error) {
	for _, model := range spec.Paths().Models {
		if *model != "" && !job.IsModelFile(*model) {
			id, content, err := stdio.Export(ctx, a.env(), *model)
			if err != nil {
				return nil, err
			}
			*model = memory.Hold(id+job.ModelExtension, content)
		}
	}
	identity := []string{store.Digest(spec)}
	for _, source := range spec.Paths().Sources() {
		content, err := datasets.Fingerprint(ctx, source)
		if err != nil {
			return nil, err
		}
		identity = append(identity, content)
	}
	if a.log, err = a.openLog(); err != nil {
		return nil, err
	}
	folder, remove, err := a.home.NamedScratch(spec.Kind() + "-" + store.Digest(identity))
	if err != nil {
		return nil, err
	}
	a.home, a.temporalAddress, a.namespace = home.Folder(folder), "", ""
	a.store = store.InFolder(a.home.Path("store"))
	return remove, nil
}

// addProducts adds the report and the model that the reply's result names.
func (a *app) addProducts(ctx context.Context, request stdio.Job, reply *stdio.Reply) error {
	var named struct{ Model, Report string }
	_ = json.Unmarshal(reply.Result, &named) // A result may use either key for something else.
	if request.SendModel {
		_, err := stdio.Open(ctx, a.env(), named.Model, reply)
		return err
	}
	if ref, inStore := strings.CutPrefix(named.Report, a.store.Locate("")); inStore {
		reply.AddReport(ctx, a.store, store.Ref(strings.TrimPrefix(filepath.ToSlash(ref), "/")))
	} else if named.Report != "" {
		page, err := datasets.ReadText(named.Report, "")
		reply.AddFile(stdio.ReportFile, page)
		return err
	}
	return nil
}
