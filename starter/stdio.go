package starter

import (
	"bufio"
	"context"
	"errors"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/stdio"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
)

func (a *app) stdioCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "stdio",
		Short:  "Answer the Python package on standard input and output",
		Hidden: true,
		Args:   takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			server := &stdioServer{app: a, client: stdio.NewClient(a.stdout)}
			return server.serve(command.Context(), bufio.NewReaderSize(command.InOrStdin(), 64<<10))
		},
	}
}

// stdioServer answers one client's requests in turn.
type stdioServer struct {
	app    *app
	client *stdio.Client
	loaded *stdio.Loaded // nil until a model is opened
}

type stdioRequest struct {
	stdio.Request
	files stdio.Files
}

func (s *stdioServer) serve(ctx context.Context, in io.Reader) error {
	requests := make(chan stdioRequest)
	go func() { // It reads on while a request is worked on, since the end of the input interrupts that.
		for {
			request, files, err := stdio.Read(in)
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				err = errInterrupted
			}
			if err != nil {
				s.app.abort(err)
				return
			}
			requests <- stdioRequest{request, files}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return untilStopped(ctx)
		case request := <-requests:
			if err := s.respond(ctx, request); err != nil {
				return err
			}
		}
	}
}

func (s *stdioServer) respond(ctx context.Context, request stdioRequest) error {
	const large = 32 << 20
	size := len(request.files[stdio.DataFile])
	memory := datasets.OpenMemory(request.files)
	var reply stdio.Reply
	if err := steps.WithoutPanic(func() error { return s.answer(ctx, request.Request, memory, &reply) }); err != nil {
		err = s.app.explain(ctx, err)
		reply = stdio.Reply{Error: &stdio.Failure{Error: usererr.Whole(err), BadInput: usererr.Is(err)}}
	} else {
		reply.AddTables(memory)
	}
	memory.Close()
	err := s.client.Send(reply)
	if size > large { // The process may now be idle for hours.
		debug.FreeOSMemory()
	}
	return err
}

func (s *stdioServer) answer(ctx context.Context, request stdio.Request, memory *datasets.Memory, reply *stdio.Reply) (err error) {
	switch {
	case request.Job != nil:
		return s.runJob(ctx, *request.Job, memory, reply)
	case request.Open != "":
		s.loaded, err = stdio.Open(ctx, s.app.env(), job.AnchorModel(request.Open, datasets.AbsolutePath(".")), reply)
		return err
	case request.Score != nil && s.loaded != nil:
		display := newDisplay(s.client, true)
		defer display.close()
		reply.Notes, err = s.loaded.Score(ctx, display.host(s.app.threads, "predict"), *request.Score)
		return err
	case request.Describe:
		reply.Kinds = map[string][]job.Key{}
		for _, k := range kinds() {
			if reply.Kinds[k.newSpec().Kind()], err = job.DescribeKeys(k.newSpec()); err != nil {
				return err
			}
		}
		return nil
	default:
		return errors.New("the request asks for nothing that this version of Sluice can do")
	}
}
