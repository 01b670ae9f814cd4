package starter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/serve"
)

type serving struct {
	URL    string         `json:"url"`
	Models []serve.Served `json:"models"`
}

func (a *app) serveCommand() *cobra.Command {
	var address string
	var config serve.Config
	command := &cobra.Command{
		Use:   "serve MODEL...",
		Short: "Answer predictions over HTTP until Ctrl-C",
		Long: `Answer POST /v1/models/NAME/predict as sluice predict would. A promoted version,
or an edit of the rules, takes effect within a second or two, with no restart.

Any address but loopback needs a bearer token in ` + serve.TokenVariable + `.`,
		Example: `  sluice serve routing
  sluice serve routing --rules rules.yaml --id ticket --log predictions/
  curl localhost:8320/v1/models/routing/predict -d '{"rows": [{"body": "Where is my parcel?"}]}'`,
		Args:              takes("MODEL..."),
		ValidArgsFunction: a.completeModel,
		RunE: func(command *cobra.Command, args []string) error {
			config.Models, config.Token = args, strings.TrimSpace(os.Getenv(serve.TokenVariable))
			server, listener, err := a.openServer(command.Context(), address, config)
			if err != nil {
				return err
			}
			if err := show(a, serving{"http://" + listener.Addr().String(), server.Models()}, printServing); err != nil {
				return errors.Join(err, listener.Close())
			}
			return server.Serve(command.Context(), listener)
		},
	}
	flags := command.Flags()
	flags.StringVar(&address, "listen", "127.0.0.1:8320", "`address` to listen on")
	flags.StringArrayVar(&config.Rules, "rules", nil, "`file` of priority rules, or NAME=FILE for one model (repeats)")
	flags.StringVar(&config.ID, "id", "", "`column` that identifies a row; it is given back, and logged")
	flags.IntVar(&config.Top, "top", job.DefaultTop, "suggestions for each row")
	flags.StringVar(&config.Log, "log", "", "`folder` or clickhouse:TABLE to append predictions to, without their text")
	return command
}

func (a *app) openServer(ctx context.Context, address string, config serve.Config) (*serve.Server, net.Listener, error) {
	if err := job.CheckTop(config.Top); err != nil {
		return nil, nil, err
	}
	for i, model := range config.Models {
		config.Models[i] = job.AnchorModel(model, datasets.AbsolutePath("."))
	}
	listener, err := serve.Listen(address, config.Token)
	if err != nil {
		return nil, nil, err
	}
	server, err := serve.New(ctx, a.env(), config, slog.New(slog.NewTextHandler(a.stderr, nil)))
	if err != nil {
		return nil, nil, errors.Join(err, listener.Close())
	}
	return server, listener, nil
}

func printServing(w io.Writer, s serving) {
	for _, model := range s.Models {
		columns := strings.Join(slices.Concat(model.Text, model.Options), ", ")
		fmt.Fprintf(w, "Serving %s at POST %s/v1/models/%s/predict (columns: %s)\n", model.Model, s.URL, model.Name, printable(columns))
		printNotes(w, model.Notes)
	}
	fmt.Fprintf(w, "Try a text at %s/\nPress Ctrl-C to stop.\n", s.URL)
}

func demoServe(ctx context.Context, d *demo) error {
	const model, request = "demo-tags", `{"rows": [{"text": "I was charged twice for one order. Please hurry!", "channel": "chat"}]}`
	tickets, err := d.tickets()
	if err != nil {
		return err
	}
	if err := d.run(ctx, "train", tickets, "--text", "text", "--labels", "tags", "--model", "linear", "--name", model); err != nil {
		return err
	}
	d.say("\nThe rules in rules.yaml turn tags into a priority and a queue.\n\n$ sluice serve %s --rules rules.yaml", model)
	config := serve.Config{Models: []string{model}, Rules: []string{d.path("rules.yaml")}, Top: 2}
	server, listener, err := d.app.openServer(ctx, "127.0.0.1:0", config)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- server.Serve(ctx, listener) }()
	url := fmt.Sprintf("http://%s/v1/models/%s/predict", listener.Addr(), model)
	d.say("$ curl %s -d '%s'", url, request)
	response, err := http.Post(url, "application/json", strings.NewReader(request))
	if err == nil {
		_, err = io.Copy(d.app.stdout, response.Body)
		err = errors.Join(err, response.Body.Close())
	}
	stop()
	return errors.Join(err, <-stopped)
}
