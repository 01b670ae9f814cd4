package embedded

import (
	"log/slog"

	uiserver "github.com/temporalio/ui-server/v2/server"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/server_options"
)

// startUI serves Temporal's web UI for the server at address until the process ends, and returns its URL.
func startUI(address string, preferredPort int, log *slog.Logger) string {
	port := portOrAnother(preferredPort)
	settings := &uiconfig.Config{
		TemporalGRPCAddress: address,
		Host:                loopback,
		Port:                port,
		EnableUI:            true,
		DefaultNamespace:    Namespace,
		HideLogs:            true,
		CORS:                uiconfig.CORS{CookieInsecure: true}, // It is plain HTTP, on loopback.
		DisableNewsFetch:    true,                                // This and the next would phone home.
		NotifyOnNewVersion:  false,
	}
	go func() {
		if err := uiserver.NewServer(server_options.WithConfigProvider(settings)).Start(); err != nil {
			log.Error("the Temporal UI stopped", "error", err)
		}
	}()
	return "http://" + onLoopback(port)
}
