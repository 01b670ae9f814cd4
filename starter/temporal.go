package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	sdklog "go.temporal.io/sdk/log"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/buildinfo"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/worker/embedded"
)

// connection is a client of the Temporal server that the command uses.
type connection struct {
	client.Client
	namespace string
	member    *embedded.Member // nil on a cluster
}

// connect returns the command's connection to Temporal, which lasts until the process ends.
func (a *app) connect(ctx context.Context) (*connection, error) {
	return a.connectHosting(ctx, embedded.Options{})
}

// connectHosting is connect for a command that has wishes about how it hosts the embedded server.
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
	if a.temporalAddress == "" {
		hosting.Log = log
		a.connection, err = a.joinEmbedded(ctx, hosting)
	} else {
		a.connection, err = a.dialCluster(ctx, log)
	}
	return a.connection, err
}

func (a *app) joinEmbedded(ctx context.Context, hosting embedded.Options) (*connection, error) {
	var err error
	if hosting.Folder, err = a.home.Make("temporal"); err != nil {
		return nil, err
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
		return nil, err
	}
	options, err := member.ConnectionOptions()
	if err != nil {
		return nil, err
	}
	temporal, err := client.NewLazyClient(client.Options{
		HostPort:          "passthrough:///127.0.0.1:0", // The dialer finds the real address.
		Namespace:         embedded.Namespace,
		Identity:          fmt.Sprintf("sluice-%d", os.Getpid()),
		Logger:            sdklog.NewStructuredLogger(hosting.Log),
		ConnectionOptions: options,
	})
	if err != nil {
		return nil, err
	}
	return &connection{Client: temporal, namespace: embedded.Namespace, member: member}, nil
}

// dialCluster takes TLS, keys and headers from Temporal's usual variables and profiles.
func (a *app) dialCluster(ctx context.Context, log *slog.Logger) (*connection, error) {
	const patience = 15 * time.Second
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, usererr.New("Temporal's settings cannot be read: %v", err).Then("check the TEMPORAL_ variables, and the profile that they name")
	}
	options.HostPort, options.Logger = a.temporalAddress, sdklog.NewStructuredLogger(log)
	options.Namespace = cmp.Or(a.namespace, options.Namespace, client.DefaultNamespace)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("no connection to Temporal at %s: %w\nNext: check --temporal, and TEMPORAL_TLS or TEMPORAL_API_KEY if it needs them", a.temporalAddress, err)
	}
	_, err = temporal.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: options.Namespace})
	if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing {
		return nil, usererr.New("Temporal at %s has no namespace %q", a.temporalAddress, options.Namespace).Then("name one with --namespace")
	} else if err != nil {
		return nil, fmt.Errorf("the namespace %q at %s cannot be used: %w", options.Namespace, a.temporalAddress, err)
	}
	return &connection{Client: temporal, namespace: options.Namespace}, nil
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
