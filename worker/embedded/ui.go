package embedded

import (
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"log"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"
)

// startUI serves Temporal's web UI for the server at address until the process ends, and returns its origin.
func startUI(address string, secret key, token string, options Options) (string, error) {
	handler, err := uiHandler(address, secret)
	if err != nil {
		return "", fmt.Errorf("starting the Temporal UI: %w", err)
	}
	listener, err := net.Listen("tcp", onLoopback(options.UIPort))
	if err != nil {
		if listener, err = net.Listen("tcp", onLoopback(0)); err != nil {
			return "", fmt.Errorf("starting the Temporal UI: %w", err)
		}
	}
	server := &http.Server{
		Handler:           requireToken(token, listener.Addr().(*net.TCPAddr).Port, handler),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          slog.NewLogLogger(options.Log.Handler(), slog.LevelWarn),
	}
	go func() { options.Log.Error("the Temporal UI stopped", "error", server.Serve(listener)) }()
	return "http://" + listener.Addr().String(), nil
}

// uiHandler puts the UI's routes together. Its own server would open a port that nothing can be put in front of.
func uiHandler(address string, secret key) (http.Handler, error) {
	pair := base64.StdEncoding.EncodeToString(secret.pem) // Given paths, the UI would print at each new connection.
	settings, err := uiconfig.NewConfigProviderWithRefresh(&uiconfig.Config{
		TemporalGRPCAddress: address,
		TLS:                 uiconfig.TLS{CaData: pair, CertData: pair, KeyData: pair, EnableHostVerification: true},
		DefaultNamespace:    Namespace,
		DisableNewsFetch:    true, // This and the next would contact Temporal's own servers.
		NotifyOnNewVersion:  false,
	})
	if err != nil {
		return nil, err
	}
	assets, err := ui.Assets()
	if err == nil {
		assets, err = fs.Sub(assets, "local")
	}
	if err != nil {
		return nil, err
	}
	router := echo.New()
	router.Use(middleware.Secure())
	route.SetRenderRoute(router, "/")
	// The UI prints that it has loaded the key, which would open every command's output.
	defer log.SetOutput(log.Writer())
	log.SetOutput(io.Discard)
	if err := route.SetAPIRoutes(router, settings, nil); err != nil {
		return nil, err
	}
	return router, route.SetUIRoutes(router, "", assets, settings)
}
