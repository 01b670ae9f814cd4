// Package embedded runs the real Temporal server and its web UI inside this process, on SQLite and on loopback only.
// Every port asks for a secret from the server's folder. This is the only importer of the server and the UI, since they
// take minutes to compile.
package embedded

import (
	"fmt"
	"net"
	"strconv"
	"time"

	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/resolver"
	"go.temporal.io/server/common/testing/freeport"
	"go.temporal.io/server/temporal"
)

// Namespace is the one namespace of the embedded server.
const Namespace = "default"

const (
	loopbackIP  = "127.0.0.1"
	clusterName = "active"
	storeName   = "sqlite"
)

// startServer starts the server on the folder's database, and returns its address. It runs until the process ends:
// the database is safe against that at any moment, and an orderly stop would add seconds to every command.
func startServer(options Options, secret key) (string, error) {
	database, err := openDatabase(options.Folder)
	if err != nil {
		return "", err
	}
	services := map[string]config.Service{}
	hosts := map[primitives.ServiceName]static.Hosts{}
	for _, name := range temporal.DefaultServices {
		port := freeport.MustGetFreePort()
		if name == string(primitives.FrontendService) {
			port = portOrAnother(options.Port)
		}
		services[name] = config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: loopbackIP}}
		hosts[primitives.ServiceName(name)] = static.SingleLocalHost(onLoopback(port))
	}
	address := hosts[primitives.FrontendService].Self
	configuration := serverConfig(database, services, address)
	// The server makes this check too, but prints pages of its wiring when it fails.
	if err := sql.VerifyCompatibleVersion(configuration.Persistence, resolver.NewNoopResolver(), serverLog{options}); err != nil {
		return "", cannotOpen(options.Folder, err)
	}
	server, err := temporal.NewServer(
		temporal.WithConfig(configuration),
		temporal.ForServices(temporal.DefaultServices),
		temporal.WithStaticHosts(hosts),
		temporal.WithLogger(serverLog{options}),
		temporal.WithTLSConfigFactory(secret),
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()), // Whoever holds the key may do anything.
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithDynamicConfigClient(settings()),
	)
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return "", fmt.Errorf("starting Temporal in %s: %w", options.Folder, err)
	}
	return address, nil
}

func serverConfig(database *config.SQL, services map[string]config.Service, address string) *config.Config {
	return &config.Config{
		Global: config.Global{Membership: config.Membership{MaxJoinDuration: 30 * time.Second, BroadcastAddress: loopbackIP}},
		Persistence: config.Persistence{
			DefaultStore:     storeName,
			VisibilityStore:  storeName,
			NumHistoryShards: 1,
			DataStores:       map[string]config.DataStore{storeName: {SQL: database}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: address},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
		Services:            services,
		PublicClient:        config.PublicClient{HostPort: address},
	}
}

// settings suit a server that has one user, one shard and often a short life.
func settings() dynamicconfig.StaticClient {
	return dynamicconfig.StaticClient{
		dynamicconfig.EnableServerVersionCheck.Key(): false, // It would contact Temporal's own servers.

		// A step starts within milliseconds of the one before it.
		dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
		dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
		dynamicconfig.TransferProcessorMaxPollRPS.Key():         1000,
		dynamicconfig.TimerProcessorMaxPollRPS.Key():            1000,
		dynamicconfig.VisibilityProcessorMaxPollRPS.Key():       1000,
		dynamicconfig.TimerProcessorMaxTimeShift.Key():          100 * time.Millisecond,

		// Finished tasks are deleted soon, or each short-lived server would process them all again.
		dynamicconfig.TransferProcessorUpdateAckInterval.Key():   time.Second,
		dynamicconfig.TimerProcessorUpdateAckInterval.Key():      time.Second,
		dynamicconfig.VisibilityProcessorUpdateAckInterval.Key(): time.Second,

		// The same command may be run again as soon as it has ended.
		dynamicconfig.WorkflowIdReuseMinimalInterval.Key(): time.Duration(0),

		// Housekeeping for large clusters only costs time at each start.
		dynamicconfig.HistoryScannerEnabled.Key():         false,
		dynamicconfig.TaskQueueScannerEnabled.Key():       false,
		dynamicconfig.EnableParentClosePolicyWorker.Key(): false,
	}
}

// portOrAnother returns the preferred port if it is free. The server ends the process if its port is not.
func portOrAnother(preferred int) int {
	if preferred != 0 {
		if listener, err := net.Listen("tcp", onLoopback(preferred)); err == nil && listener.Close() == nil {
			return preferred
		}
	}
	return freeport.MustGetFreePort()
}

func onLoopback(port int) string { return net.JoinHostPort(loopbackIP, strconv.Itoa(port)) }
