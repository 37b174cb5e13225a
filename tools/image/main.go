// Command image wraps static binaries in the image that the Dockerfile describes, with no container engine.
//
//	image save REFERENCE FILE ARCH=BINARY     writes a tarball
//	image push REFERENCE ARCH=BINARY...       pushes one image for all the architectures
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

var errUsage = errors.New("usage: image save REFERENCE FILE ARCH=BINARY | image push REFERENCE ARCH=BINARY [ARCH=BINARY]")

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 3 {
		return errUsage
	}
	tag, err := name.NewTag(args[1])
	if err != nil {
		return err
	}
	switch {
	case args[0] == "save" && len(args) == 4:
		image, _, err := build(args[3], tag)
		if err != nil {
			return err
		}
		return save(image, tag, args[2])
	case args[0] == "push":
		return push(tag, args[2:])
	}
	return errUsage
}

func build(archAndBinary string, tag name.Tag) (v1.Image, *v1.Platform, error) {
	arch, binary, ok := strings.Cut(archAndBinary, "=")
	if !ok {
		return nil, nil, errUsage
	}
	platform := &v1.Platform{OS: "linux", Architecture: arch}
	image, err := assemble(binary, platform, tag.TagStr())
	return image, platform, err
}

func push(tag name.Tag, binaries []string) error {
	var index v1.ImageIndex = empty.Index
	for _, binary := range binaries {
		image, platform, err := build(binary, tag)
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return err
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	fmt.Printf("%s@%s\n", tag, digest)
	return nil
}
