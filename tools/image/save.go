package main

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// save writes an OCI layout that also has Docker's manifest.json, so that every tool reads the one file.
func save(image v1.Image, tag name.Tag, file string) error {
	files, err := layoutOf(image, tag)
	if err != nil {
		return err
	}
	var content bytes.Buffer
	archive := tar.NewWriter(&content)
	for _, entry := range slices.Sorted(maps.Keys(files)) {
		if err := addFile(archive, entry, 0o644, files[entry]); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(file, content.Bytes(), 0o644)
}

func layoutOf(image v1.Image, tag name.Tag) (map[string][]byte, error) {
	files := map[string][]byte{"oci-layout": []byte(`{"imageLayoutVersion":"1.0.0"}`)}
	blob := func(digest v1.Hash) string { return path.Join("blobs", digest.Algorithm, digest.Hex) }

	digest, err := image.Digest()
	if err != nil {
		return nil, err
	}
	if files[blob(digest)], err = image.RawManifest(); err != nil {
		return nil, err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	docker := tarball.Descriptor{Config: blob(manifest.Config.Digest), RepoTags: []string{tag.String()}}
	if files[docker.Config], err = image.RawConfigFile(); err != nil {
		return nil, err
	}
	for _, layer := range manifest.Layers {
		docker.Layers = append(docker.Layers, blob(layer.Digest))
		if files[blob(layer.Digest)], err = readLayer(image, layer.Digest); err != nil {
			return nil, err
		}
	}
	if files["manifest.json"], err = json.Marshal(tarball.Manifest{docker}); err != nil {
		return nil, err
	}

	config, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	files["index.json"], err = mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{
		Platform: config.Platform(),
		Annotations: map[string]string{
			// The kubelet asks containerd for the name in this form.
			"io.containerd.image.name":          strings.Replace(tag.Name(), name.DefaultRegistry+"/", "docker.io/", 1),
			"org.opencontainers.image.ref.name": tag.TagStr(),
		},
	}}).RawManifest()
	return files, err
}

func readLayer(image v1.Image, digest v1.Hash) ([]byte, error) {
	layer, err := image.LayerByDigest(digest)
	if err != nil {
		return nil, err
	}
	content, err := layer.Compressed()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}
