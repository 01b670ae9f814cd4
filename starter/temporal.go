package starter

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/buildinfo"
	"github.com/sluiceml/sluice/internal/runs"
	"github.com/sluiceml/sluice/worker/embedded"
)

// connection is a client of the Temporal server that the command uses.
type connection struct {
	*runs.Client
	member *embedded.Member // nil on a cluster
}

// connect returns the command's connection to Temporal, which lasts until the process ends.
func (a *app) connect(ctx context.Context) (*connection, error) {
	return a.connectHosting(ctx, embedded.Options{})
}

// connectHosting is connect with options for the embedded server, in case this process hosts it.
func (a *app) connectHosting(ctx context.Context, hosting embedded.Options) (*connection, error) {
	if a.connection != nil {
		return a.connection, nil
	}
	log, err := a.openLog()
	if err != nil {
		return nil, err
	}
	// Otherwise the first worker, be it the server's own, takes a quarter of a second to hash the whole binary.
	sdkworker.SetBinaryChecksum("sluice " + buildinfo.Current().String())
	config, made := runs.Config{Store: a.store, Home: a.home, Log: log, NewRunner: a.runner}, &connection{}
	if a.temporalAddress == "" {
		hosting.Log = log
		made.member, made.Client, err = a.joinEmbedded(ctx, config, hosting)
	} else {
		made.Client, err = runs.Dial(ctx, config, a.temporalAddress, a.namespace)
	}
	if err != nil {
		return nil, err
	}
	a.connection = made
	return made, nil
}

func (a *app) joinEmbedded(ctx context.Context, config runs.Config, hosting embedded.Options) (*embedded.Member, *runs.Client, error) {
	var err error
	if hosting.Folder, err = a.home.Make("temporal"); err != nil {
		return nil, nil, err
	}
	hosting.DiskFull = a.abort
	announce := hosting.TookOver
	hosting.TookOver = func(addresses embedded.Addresses, err error) {
		if err != nil {
			a.abort(err)
		} else if announce != nil {
			announce(addresses, nil)
		}
	}
	member, err := embedded.Join(ctx, hosting)
	if err != nil {
		return nil, nil, err
	}
	options, err := member.ConnectionOptions()
	if err != nil {
		return nil, nil, err
	}
	const anywhere = "passthrough:///127.0.0.1:0" // The dialer finds the real address.
	temporal, err := runs.Embedded(config, client.Options{HostPort: anywhere, Namespace: embedded.Namespace, ConnectionOptions: options})
	return member, temporal, err
}

// progress shows a run on standard error.
type progress struct {
	*display
	app *app
}

func (a *app) newProgress() progress { return progress{newDisplay(a.stderr, a.brief), a} }

func (p progress) Close() { p.close() }

func (p progress) Announce(id string) {
	where := ""
	if temporal := p.app.connection; temporal.member != nil {
		if addresses, err := temporal.member.Addresses(); err == nil {
			where = "; watch it at " + addresses.Link("/namespaces/"+temporal.Namespace+"/workflows/"+id)
		}
	}
	fmt.Fprintf(p.app.stderr, "Run %s%s\n", id, where)
}

// openLog returns the log of warnings and errors from Temporal and the workers. One older file is kept.
func (a *app) openLog() (*slog.Logger, error) {
	const largestLog = 8 << 20
	if a.log != nil {
		return a.log, nil
	}
	if _, err := a.home.Make(); err != nil {
		return nil, err
	}
	path := a.home.Path("sluice.log")
	if info, err := os.Stat(path); err == nil && info.Size() > largestLog {
		_ = os.Rename(path, path+".1") // Windows refuses while another command has it open; a later one will do it.
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, atomicfile.Private)
	if err != nil {
		return nil, err
	}
	return slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{Level: slog.LevelWarn})), nil
}
