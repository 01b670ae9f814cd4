package e2e

import (
	"crypto/tls"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/sluiceml/sluice/internal/must"
)

// listening returns the address of every TCP port that the process has opened.
func (p *process) listening() (addresses []string) {
	folder := fmt.Sprintf("/proc/%d", p.command.Process.Pid)
	var sockets []string
	for _, descriptor := range must.Get(filepath.Glob(folder + "/fd/*")) {
		target, _ := os.Readlink(descriptor) // It may have been closed since.
		sockets = append(sockets, target)
	}
	for _, table := range must.Get(filepath.Glob(folder + "/net/tcp*")) {
		for line := range strings.Lines(string(must.Get(os.ReadFile(table)))) {
			const listen, loopback = "0A", "0100007F"
			if fields := strings.Fields(line); fields[3] == listen && slices.Contains(sockets, "socket:["+fields[9]+"]") {
				host, port, _ := strings.Cut(fields[1], ":")
				require.Equal(p.t, loopback, host)
				addresses = append(addresses, fmt.Sprint("127.0.0.1:", must.Get(strconv.ParseUint(port, 16, 16))))
			}
		}
	}
	return addresses
}

func TestEveryPortOfTheEmbeddedServerNeedsItsKey(t *testing.T) {
	owner, other := newUser(t), newUser(t)
	other.run("runs", "list")
	up := owner.up()
	holding := func(users ...*user) credentials.TransportCredentials {
		config := &tls.Config{InsecureSkipVerify: true} // The server's check is under test, and not the client's.
		for _, u := range users {
			certificate := must.Get(tls.LoadX509KeyPair(u.serverFile("key.pem"), u.serverFile("key.pem")))
			config.Certificates = append(config.Certificates, certificate)
		}
		return credentials.NewTLS(config)
	}
	answers := func(address string, with credentials.TransportCredentials) bool {
		connection := must.Get(grpc.NewClient(address, grpc.WithTransportCredentials(with)))
		defer connection.Close()
		_, err := grpc_health_v1.NewHealthClient(connection).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
		return status.Code(err) != codes.Unavailable
	}
	addresses := slices.DeleteFunc(up.listening(), func(address string) bool { return address == linkIn(up.stdout.String()).Host })
	require.Len(t, addresses, 4, "frontend, history, matching and worker")
	for _, address := range addresses {
		require.True(t, answers(address, holding(owner)), address)
		require.False(t, answers(address, insecure.NewCredentials()), address)
		require.False(t, answers(address, holding()), address)
		require.False(t, answers(address, holding(other)), address)
	}
}

func TestAnotherUserIDCannotUseTheEmbeddedServer(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run a command as another user")
	}
	// Everything around the server's own files is open to all, so that only their modes can keep the other user out.
	owner, other := newUser(t), newUser(t)
	require.NoError(t, os.Mkdir(owner.home, 0o700))
	program := other.path("sluice")
	require.NoError(t, os.WriteFile(program, must.Get(os.ReadFile(binary)), 0o700))
	for _, path := range []string{
		filepath.Dir(owner.folder), filepath.Dir(owner.home), owner.home, filepath.Dir(other.home), other.folder, program,
	} {
		require.NoError(t, os.Chmod(path, 0o777))
	}
	up := owner.up()
	_, printed, _ := strings.Cut(up.stdout.String(), "Temporal: ")
	address := strings.Fields(printed)[0]
	list := func(id uint32, config string, more ...string) *process {
		command := exec.Command(program, append([]string{"runs", "list"}, more...)...)
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: id, Gid: id}}
		other.env = []string{"TEMPORAL_CONFIG_FILE=" + config}
		p := other.launch(command)
		p.wait()
		return p
	}
	const nobody = 65534
	list(nobody, os.DevNull).succeed() // on a server of its own
	for words, p := range map[string]*process{
		"no connection to Temporal":      list(nobody, os.DevNull, "--temporal", address),
		"client.toml: permission denied": list(nobody, owner.serverFile("client.toml"), "--temporal", address),
		"permission denied":              list(nobody, os.DevNull, "--home", owner.home),
	} {
		require.NotZero(t, p.wait())
		require.Contains(t, p.stderr.String(), words)
	}
	list(0, owner.serverFile("client.toml"), "--temporal", address).succeed()
}
