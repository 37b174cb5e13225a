package main

import (
	"archive/tar"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/require"
)

func staticBinary(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() {}\n"), 0o600))
	build := exec.Command("go", "build", "-o", "program", "main.go")
	build.Dir, build.Env = dir, append(os.Environ(), "GOOS=linux", "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return filepath.Join(dir, "program")
}

func requireRunsTheBinary(t *testing.T, image v1.Image) {
	t.Helper()
	require.NoError(t, validate.Image(image))
	config, err := image.ConfigFile()
	require.NoError(t, err)
	require.Equal(t, "65532:65532", config.Config.User)
	require.Equal(t, runtime.GOARCH, config.Architecture)
	files := mutate.Extract(image)
	defer files.Close()
	header, err := tar.NewReader(files).Next()
	require.NoError(t, err)
	require.Equal(t, []string{"/" + header.Name}, config.Config.Entrypoint)
	require.EqualValues(t, 0o755, header.Mode)
}

func TestTarballIsBothFormatsAndReproducible(t *testing.T) {
	binary, dir := runtime.GOARCH+"="+staticBinary(t), t.TempDir()
	var contents [2][]byte
	file := filepath.Join(dir, "image.tar")
	for i := range contents {
		require.NoError(t, run([]string{"save", "portolan:1.2.3", file, binary}))
		var err error
		contents[i], err = os.ReadFile(file)
		require.NoError(t, err)
	}
	require.Equal(t, contents[0], contents[1])

	image, err := tarball.ImageFromPath(file, nil)
	require.NoError(t, err)
	requireRunsTheBinary(t, image)

	require.NoError(t, exec.Command("tar", "-C", dir, "-xf", file).Run())
	index, err := layout.ImageIndexFromPath(dir)
	require.NoError(t, err)
	require.NoError(t, validate.Index(index))
	manifest, err := index.IndexManifest()
	require.NoError(t, err)
	require.Equal(t, "docker.io/library/portolan:1.2.3", manifest.Manifests[0].Annotations["io.containerd.image.name"])
}

func TestPush(t *testing.T) {
	// An empty home, so that the developer's own registry logins stay out of it.
	binary := staticBinary(t)
	for _, variable := range []string{"HOME", "DOCKER_CONFIG", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	reference := strings.TrimPrefix(server.URL, "http://") + "/portolan:1.2.3"
	require.NoError(t, run([]string{"push", reference, runtime.GOARCH + "=" + binary}))

	tag, err := name.NewTag(reference)
	require.NoError(t, err)
	image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
	require.NoError(t, err)
	requireRunsTheBinary(t, image)
}

func TestRefusesWhatCannotRun(t *testing.T) {
	binary, file := staticBinary(t), filepath.Join(t.TempDir(), "image.tar")
	other := map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]
	for argument, want := range map[string]string{
		other + "=" + binary: "not for " + other,
		"mips=" + binary:     "amd64 or arm64",
		"amd64=main.go":      "not a Linux program",
		binary:               "usage",
	} {
		require.ErrorContains(t, run([]string{"save", "portolan:1", file, argument}), want)
	}
	require.NoFileExists(t, file)
}
