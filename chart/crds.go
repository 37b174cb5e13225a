// Package chart holds the Helm chart, and gives programs the CRDs that it installs.
package chart

import (
	"embed"
	"io/fs"
)

//go:embed portolan/crds/*.yaml
var crds embed.FS

// CRDs holds the CustomResourceDefinitions of Portolan, one a file, under portolan/crds.
func CRDs() fs.FS { return crds }
