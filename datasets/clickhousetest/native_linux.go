package clickhousetest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const serverConfig = `<yandex>
<logger><level>warning</level><log>%[1]s/server.log</log></logger>
<listen_host>127.0.0.1</listen_host><tcp_port>%[2]d</tcp_port>
<path>%[1]s/data/</path><tmp_path>%[1]s/tmp/</tmp_path>
<timezone>Asia/Jakarta</timezone><mark_cache_size>5368709120</mark_cache_size>
<profiles><default><background_pool_size>2</background_pool_size>
	<allow_experimental_low_cardinality_type>1</allow_experimental_low_cardinality_type></default>
<reader><max_execution_time>600</max_execution_time><readonly>1</readonly></reader></profiles>
<quotas><default/></quotas>
<users>
<default><password>%[3]s</password><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota></default>
<reader><password>%[3]s</password><networks><ip>127.0.0.1</ip></networks><profile>reader</profile><quota>default</quota></reader>
</users>
</yandex>`

// startServer runs clickhouse-server on a loopback port, in a zone that is not UTC. Besides "default" it has a
// read-only account, "reader".
func startServer(t testing.TB) (dsn string) {
	t.Helper()
	program, err := exec.LookPath("clickhouse-server")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/clickhouse-server"); err != nil {
			missing(t, "clickhouse-server")
		}
	}
	listener := listen(t)
	address := listener.Addr().(*net.TCPAddr)
	check(t, listener.Close())
	folder := t.TempDir()
	config := filepath.Join(folder, "config.xml")
	check(t, os.WriteFile(config, fmt.Appendf(nil, serverConfig, folder, address.Port, Password), 0o600))

	server := exec.Command(program, "--config-file="+config)
	server.Dir, server.SysProcAttr = folder, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(t, server.Start())
	t.Cleanup(func() {
		check(t, server.Process.Kill())
		_ = server.Wait() // It reports the kill.
	})
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address.String()); err == nil {
			check(t, conn.Close())
			return fmt.Sprintf("clickhouse://default:%s@%s/default", Password, address)
		}
	}
	log, err := os.ReadFile(filepath.Join(folder, "server.log"))
	t.Fatalf("clickhouse-server did not start: %s %v", log, err)
	return ""
}
