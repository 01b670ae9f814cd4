// Package runs is Sluice's side of Temporal's client: it starts, follows, cancels and schedules runs.
package runs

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
	"google.golang.org/grpc"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
)

// Config is what a client needs of its process.
type Config struct {
	Store *store.Store
	Home  home.Folder
	Log   *slog.Logger
	// NewRunner returns what runs this process's steps. The watcher may be nil.
	NewRunner func(activities.Watcher) *activities.Runner
}

// Client is a connection to one namespace.
type Client struct {
	Temporal  client.Client
	Namespace string
	config    Config
	cluster   string // its address; "" for the home's own server, on which each command works on its own run
}

// Embedded returns a client of the home's own server.
func Embedded(config Config, options client.Options) (*Client, error) {
	options.Identity = fmt.Sprintf("sluice-%d", os.Getpid())
	temporal, err := client.NewLazyClient(config.complete(options))
	return &Client{Temporal: temporal, Namespace: options.Namespace, config: config}, err
}

// Dial connects to a cluster. It takes TLS, keys, headers and a default namespace from Temporal's usual variables and profiles.
func Dial(ctx context.Context, config Config, address, namespace string) (*Client, error) {
	const timeLimit = 15 * time.Second
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, usererr.New("Temporal's settings cannot be read: %v", err).
			Then("check the TEMPORAL_ variables, and the profile that they name")
	}
	options.HostPort, options.Namespace = address, cmp.Or(namespace, options.Namespace, client.DefaultNamespace)
	c := &Client{Namespace: options.Namespace, config: config, cluster: address}
	dialling, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	if c.Temporal, err = client.DialContext(dialling, config.complete(options)); err != nil {
		const advice = "check --temporal, and TEMPORAL_TLS or TEMPORAL_API_KEY if it needs them"
		return nil, fmt.Errorf("no connection to Temporal at %s: %w\nNext: %s", address, err, advice)
	}
	err = c.Ping(ctx, timeLimit)
	if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing {
		return nil, usererr.New("Temporal at %s has no namespace %q", address, c.Namespace).Then("name one with --namespace")
	} else if err != nil {
		return nil, fmt.Errorf("the namespace %q at %s cannot be used: %w", c.Namespace, address, err)
	}
	return c, nil
}

func (config Config) complete(options client.Options) client.Options {
	options.Logger, options.ExternalStorage = sdklog.NewStructuredLogger(config.Log), activities.PayloadStorage(config.Store)
	connection := &options.ConnectionOptions
	connection.DialOptions = append([]grpc.DialOption{grpc.WithChainUnaryInterceptor(repeatIfSuspended)}, connection.DialOptions...)
	return options
}

// Ping asks about the namespace, which an API key of Temporal Cloud may do. It may not use gRPC's health check.
func (c *Client) Ping(ctx context.Context, timeLimit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	_, err := c.Temporal.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: c.Namespace})
	return err
}

func (c *Client) isEmbedded() bool { return c.cluster == "" }

// pause returns false if ctx ends first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
