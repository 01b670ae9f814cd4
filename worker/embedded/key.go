package embedded

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/server/common/rpc/encryption"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/usererr"
)

// key is the folder's secret: a private key and its self-signed certificate, which both ends of every gRPC connection
// must hold. A password would not do, as Temporal asks for one at its frontend only, and not at its inner services' ports.
type key struct {
	path string
	pem  []byte
	tls  *tls.Config // for either end
}

func keyFile(folder string) string { return filepath.Join(folder, "key.pem") }

func loadKey(folder string) (key, error) {
	path := keyFile(folder)
	var pair tls.Certificate
	text, err := os.ReadFile(path)
	if err == nil {
		pair, err = tls.X509KeyPair(text, text)
	}
	if err != nil {
		return key{}, usererr.New("the embedded server's key %s cannot be read: %v", path, err).
			Then("stop this home's other commands, and delete that file; the next command makes a new one")
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(pair.Leaf)
	return key{path, text, &tls.Config{
		Certificates: []tls.Certificate{pair},
		RootCAs:      trusted,
		ClientCAs:    trusted,
		ClientAuth:   tls.RequireAndVerifyClientCert,
		ServerName:   loopbackIP,
		MinVersion:   tls.VersionTLS13,
	}}, nil
}

// loadOrCreateKey is for the host, whose lock keeps others from making a second key.
func loadOrCreateKey(folder string) (key, error) {
	if _, err := os.Stat(keyFile(folder)); errors.Is(err, fs.ErrNotExist) {
		if err := atomicfile.Write(keyFile(folder), atomicfile.Private, writeNewKey); err != nil {
			return key{}, err
		}
	}
	return loadKey(folder)
}

func writeNewKey(w io.Writer) error {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Sluice's embedded Temporal server"},
		IPAddresses: []net.IP{net.ParseIP(loopbackIP)},
		DNSNames:    []string{"localhost"},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		// No clock should lock users out of their own home. The end is RFC 5280's date for none.
		NotBefore: time.Unix(0, 0),
		NotAfter:  time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return err
	}
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return err
	}
	return errors.Join(
		pem.Encode(w, &pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.Encode(w, &pem.Block{Type: "PRIVATE KEY", Bytes: encoded}),
	)
}

// writeClientConfig writes the settings with which Temporal's own command line and SDKs reach the server at address.
func (k key) writeClientConfig(path, address string) error {
	config := envconfig.ClientConfig{Profiles: map[string]*envconfig.ClientConfigProfile{envconfig.DefaultConfigFileProfile: {
		Address:   address,
		Namespace: Namespace,
		TLS:       &envconfig.ClientConfigTLS{ClientCertPath: k.path, ClientKeyPath: k.path, ServerCACertPath: k.path},
	}}}
	text, err := config.ToTOML(envconfig.ClientConfigToTOMLOptions{})
	if err != nil {
		return err
	}
	return atomicfile.Write(path, atomicfile.Private, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

// These make a key the server's encryption.TLSConfigProvider.

func (k key) GetInternodeServerConfig() (*tls.Config, error)           { return k.tls, nil }
func (k key) GetInternodeClientConfig() (*tls.Config, error)           { return k.tls, nil }
func (k key) GetFrontendServerConfig() (*tls.Config, error)            { return k.tls, nil }
func (k key) GetFrontendClientConfig() (*tls.Config, error)            { return k.tls, nil }
func (k key) GetRemoteClusterClientConfig(string) (*tls.Config, error) { return k.tls, nil }

func (key) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}
