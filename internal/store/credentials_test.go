package store

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/servicetest"
)

// withKeyServer takes the keys out of the environment, and puts one server on loopback in the place of EC2's metadata
// service, a container's, and STS. Its keys have always just expired, so the SDK asks again for each request.
func withKeyServer(t *testing.T) (url string, asked *atomic.Int32) {
	asked = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		keys := []any{servicetest.AccessKey, servicetest.SecretKey, time.Now().UTC().Format(time.RFC3339)}
		switch {
		case r.FormValue("WebIdentityToken") == "test-only-token":
			fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>%s</AccessKeyId>
				<SecretAccessKey>%s</SecretAccessKey><SessionToken></SessionToken><Expiration>%s</Expiration></Credentials>
				</AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, keys...)
		case r.Method == http.MethodPut:
			w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
			fmt.Fprint(w, "session")
		case strings.HasSuffix(r.URL.Path, "/security-credentials/"):
			fmt.Fprint(w, "role")
		default:
			fmt.Fprintf(w, `{"Code": "Success", "AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": %q}`, keys...)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.URL)
	t.Setenv("AWS_ENDPOINT_URL_STS", server.URL)
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_EC2_METADATA_DISABLED"} {
		t.Setenv(name, "")
	}
	return server.URL, asked
}

func testCredentials(t *testing.T, location string) {
	use := func(t *testing.T, s *Store) error { return s.Replace(t.Context(), "key", writing(nil)) }
	open := func(t *testing.T) *Store { return must.Get(At(location, t.TempDir())) }

	for _, place := range []string{"instance", "container"} {
		t.Run("the role of the "+place+" is asked for only on request", func(t *testing.T) {
			url, asked := withKeyServer(t)
			t.Setenv("AWS_DEFAULTS_MODE", "auto")
			if place == "container" {
				t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", url+"/container")
			}
			require.ErrorContains(t, use(t, open(t)), InstanceRoleVariable)
			require.Zero(t, asked.Load())
			t.Setenv(InstanceRoleVariable, "true")
			require.NoError(t, use(t, open(t)))
			require.Positive(t, asked.Load())
		})
	}
	t.Run("a web identity is renewed", func(t *testing.T) {
		_, asked := withKeyServer(t)
		token := filepath.Join(t.TempDir(), "token")
		ok(t, os.WriteFile(token, []byte("test-only-token"), 0o600))
		t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", token)
		t.Setenv("AWS_ROLE_ARN", "arn:aws:iam::000000000000:role/test-only")
		s := open(t)
		require.NoError(t, use(t, s))
		before := asked.Load()
		require.NoError(t, use(t, s))
		require.Greater(t, asked.Load(), before)
	})
	t.Run("rotated keys are read again", func(t *testing.T) {
		withKeyServer(t)
		file := filepath.Join(t.TempDir(), "credentials")
		t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
		rotate := func(secret string) {
			const form = "[default]\naws_access_key_id=%s\naws_secret_access_key=%s\n"
			ok(t, os.WriteFile(file, fmt.Appendf(nil, form, servicetest.AccessKey, secret), 0o600))
		}
		s := open(t)
		rotate("revoked")
		require.ErrorContains(t, use(t, s), "refuses access")
		rotate(servicetest.SecretKey)
		require.NoError(t, use(t, s))
		ok(t, os.Truncate(file, 0))
		require.NoError(t, use(t, s), "while the file is being written")
		rotate("revoked")
		require.ErrorContains(t, use(t, s), "refuses access")
	})
}
