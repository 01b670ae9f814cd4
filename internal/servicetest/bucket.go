package servicetest

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// The keys of the server that Bucket starts.
const (
	AccessKey = "test-only-access-key"
	SecretKey = "test-only-secret-key"
)

// Bucket starts SeaweedFS with one empty bucket, and returns its s3:// URL. It points the AWS variables of this
// process, and of those that it starts, at that server alone. So the test cannot be parallel.
func Bucket(t testing.TB) string {
	t.Helper()
	const name = "sluice-test"
	program, folder, ports := Program(t, "weed"), t.TempDir(), freePorts(t, 8)
	identities := filepath.Join(folder, "s3.json")
	const form = `{"identities": [{"name": "test", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin"]}]}`
	if err := os.WriteFile(identities, fmt.Appendf(nil, form, AccessKey, SecretKey), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"server", "-ip=" + loopback, "-dir=" + folder, "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=64", "-volume.max=50",
		"-volume.minFreeSpace=0", "-s3", "-s3.config=" + identities, "-s3.port.iceberg=0",
		"-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
	}
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%s", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%s", part, ports[2*i+1]))
	}
	server, endpoint := start(t, program, args...), "http://"+net.JoinHostPort(loopback, ports[0])

	for _, variable := range os.Environ() {
		if key, _, _ := strings.Cut(variable, "="); strings.HasPrefix(key, "AWS_") {
			t.Setenv(key, "")
		}
	}
	for key, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": AccessKey, "AWS_SECRET_ACCESS_KEY": SecretKey,
		"AWS_EC2_METADATA_DISABLED": "true",
		"SLUICE_INSTANCE_ROLE":      "",
		"AWS_CONFIG_FILE":           filepath.Join(folder, "none"), "AWS_SHARED_CREDENTIALS_FILE": filepath.Join(folder, "none"),
	} {
		t.Setenv(key, value)
	}
	client := s3.New(s3.Options{
		Region: "us-east-1", BaseEndpoint: &endpoint, UsePathStyle: true, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
	})
	server.until(func() error {
		_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: aws.String(name)})
		return err
	})
	server.until(func() error { // Its volume server joins a moment later.
		object := &s3.PutObjectInput{Bucket: aws.String(name), Key: aws.String("ready"), Body: strings.NewReader("yes")}
		_, err := client.PutObject(t.Context(), object)
		return err
	})
	return "s3://" + name
}
