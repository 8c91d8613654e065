package s3test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// seaweed starts SeaweedFS, makes the bucket, and returns a handler that forwards to it.
func seaweed(t testing.TB) http.Handler {
	t.Helper()
	dir := t.TempDir()
	identities := filepath.Join(dir, "s3.json")
	if err := os.WriteFile(identities, fmt.Appendf(nil, `{"identities": [{"name": "test", "actions": ["Admin"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, AccessKey, SecretKey), 0o600); err != nil {
		t.Fatal(err)
	}
	// Its defaults would listen beyond loopback, and report home.
	arguments := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=64", "-volume.max=50", "-s3", "-s3.config=" + identities, "-s3.port.iceberg=0",
	}
	flags := strings.Fields("s3.port s3.port.grpc master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc")
	ports := FreePorts(t, len(flags))
	for i, flag := range flags {
		arguments = append(arguments, fmt.Sprintf("-%s=%d", flag, ports[i]))
	}
	weed := exec.CommandContext(t.Context(), "weed", arguments...)
	if err := weed.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = weed.Wait() }) // The context has killed it by now.
	address := &url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", ports[0])}
	createBucket(t, address.String())
	return httputil.NewSingleHostReverseProxy(address) // It keeps the Host header, which is signed.
}

// FreePorts returns different loopback ports that nothing listens on, for a program that cannot choose its own.
func FreePorts(t testing.TB, n int) (ports []int) {
	t.Helper()
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func createBucket(t testing.TB, endpoint string) {
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, Region: "us-east-1", UsePathStyle: true, RetryMaxAttempts: 1,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: AccessKey, SecretAccessKey: SecretKey}, nil
		}),
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: aws.String(Bucket)})
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal("SeaweedFS did not start: ", err)
		}
	}
}
