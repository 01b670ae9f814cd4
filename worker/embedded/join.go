package embedded

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/disk"
	"github.com/sluiceml/sluice/internal/usererr"
)

// Options says where the server keeps its data, and how to host it.
type Options struct {
	Folder string
	// Port and UIPort are used if they are free; otherwise, or if 0, any free ports are.
	Port, UIPort int
	Log          *slog.Logger
	// TookOver, if set, is called when this process has begun to host the server after another stopped, or failed to.
	TookOver func(Addresses, error)
	// DiskFull, if set, is called when the server that this process hosts has no room to record anything.
	DiskFull func(error)
}

// Addresses says where a running server can be reached.
type Addresses struct {
	Temporal string `json:"temporal"`
	// ClientConfig is a file of settings for Temporal's own command line and SDKs.
	ClientConfig string `json:"client_config"`
	UI           string `json:"ui"`
	// Token opens the UI. Each host makes its own, so that a link which was printed into a log does not last.
	Token string `json:"token"`
}

// Member is one of the processes that use a folder's server. Whichever member holds the folder's lock hosts the server. The
// others wait for the lock, so that one of them takes over when the host exits.
type Member struct {
	options Options
	lock    *flock.Flock
}

const retryInterval = 20 * time.Millisecond

// Join hosts the folder's server, or finds it, and returns once it can be reached. A process joins once, for life.
func Join(ctx context.Context, options Options) (*Member, error) {
	m := &Member{options: options, lock: flock.New(filepath.Join(options.Folder, "host.lock"))}
	// If no host is alive, the address file is stale, and its port may now be another server's.
	if free, err := m.lock.TryLock(); err != nil {
		return m, err
	} else if free {
		return m, m.hostWhenFree()
	}
	hosted := make(chan error, 1)
	go func() { hosted <- m.hostWhenFree() }()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reached := make(chan error, 1)
	go func() { reached <- m.reach(ctx) }()

	select {
	case err := <-hosted:
		return m, err
	case err := <-reached:
		go m.announceTakeOver(hosted)
		return m, err
	}
}

func (m *Member) announceTakeOver(hosted <-chan error) {
	err := <-hosted
	if m.options.TookOver != nil {
		addresses, readErr := m.Addresses()
		m.options.TookOver(addresses, errors.Join(err, readErr))
	}
}

func (m *Member) hostWhenFree() error {
	// A second server on the same database would silently take its shard from the first.
	if err := m.lock.Lock(); err != nil {
		return err
	}
	if err := os.Remove(m.addressFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return disk.Explain(m.host(), m.options.Folder)
}

func (m *Member) host() error {
	secret, err := loadOrCreateKey(m.options.Folder)
	if err != nil {
		return err
	}
	addresses := Addresses{ClientConfig: filepath.Join(m.options.Folder, "client.toml"), Token: rand.Text()}
	if addresses.Temporal, err = startServer(m.options, secret); err != nil {
		return err
	}
	if addresses.UI, err = startUI(addresses.Temporal, secret, addresses.Token, m.options); err != nil {
		return err
	}
	if err := secret.writeClientConfig(addresses.ClientConfig, addresses.Temporal); err != nil {
		return err
	}
	return atomicfile.Write(m.addressFile(), atomicfile.Private, func(w io.Writer) error {
		return json.NewEncoder(w).Encode(addresses)
	})
}

func (m *Member) reach(ctx context.Context) error {
	connection, err := m.dial(ctx, "")
	if err != nil {
		return err
	}
	if addresses, err := m.Addresses(); err == nil && addresses.Token == "" {
		_ = connection.Close() // It was not used.
		return usererr.New("an earlier release of Sluice is running Temporal in %s, with no key", m.options.Folder).
			Then("stop that command, which may be sluice up, and run this one again")
	}
	return connection.Close()
}

// Addresses returns where the server is now.
func (m *Member) Addresses() (Addresses, error) {
	var addresses Addresses
	text, err := os.ReadFile(m.addressFile())
	if err != nil {
		return addresses, err
	}
	return addresses, json.Unmarshal(text, &addresses)
}

// retryAcrossHosts makes every call wait for the next host, and be sent again if its host exits in the midst of it.
// Temporal's client retries most calls by itself, but neither its first one nor those made on its raw service.
const retryAcrossHosts = `{"methodConfig": [{"name": [{}], "waitForReady": true, "retryPolicy": {"retryableStatusCodes": ["UNAVAILABLE"],
	"maxAttempts": 5, "initialBackoff": "0.02s", "maxBackoff": "0.2s", "backoffMultiplier": 2}}]}`

// ConnectionOptions make a client follow the server from host to host, whatever address the client was given.
func (m *Member) ConnectionOptions() (client.ConnectionOptions, error) {
	secret, err := loadKey(m.options.Folder)
	if err != nil {
		return client.ConnectionOptions{}, err
	}
	const patience = time.Minute
	quickly := backoff.Config{BaseDelay: retryInterval, Multiplier: 1.5, MaxDelay: time.Second}
	return client.ConnectionOptions{
		TLS:                  secret.tls,
		GetSystemInfoTimeout: patience,
		GrpcCompression:      &client.GrpcCompressionNone{}, // On loopback it only costs time.
		DialOptions: []grpc.DialOption{
			grpc.WithContextDialer(m.dial),
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: quickly, MinConnectTimeout: patience}),
			grpc.WithDefaultServiceConfig(retryAcrossHosts),
		},
	}, nil
}

// dial waits until the folder's server answers.
func (m *Member) dial(ctx context.Context, _ string) (net.Conn, error) {
	for {
		if addresses, err := m.Addresses(); err == nil {
			if connection, err := new(net.Dialer).DialContext(ctx, "tcp", addresses.Temporal); err == nil {
				return connection, nil
			}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryInterval):
		}
	}
}

func (m *Member) addressFile() string { return filepath.Join(m.options.Folder, "address.json") }
