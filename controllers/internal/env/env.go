// Package env holds what every feature of the controller is set up with.
package env

import (
	"go.opentelemetry.io/otel/trace"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"portolan.dev/portolan/internal/member"
	"portolan.dev/portolan/refresolver"
)

// Env is passed to each feature's Setup, before anything runs. Manager starts once the Member is Loaded.
type Env struct {
	*member.Member
	// Manager runs controllers while this replica leads. Reads come from Member.Cache, not from its cache.
	Manager manager.Manager
	// Client sends every call to the API server.
	Client   client.Client
	Recorder events.EventRecorder
	Tracer   trace.Tracer
	Registry *refresolver.Registry

	// ExposedAddresses and NameserverAddresses are IPs or hostnames, checked and in their clean spelling.
	ExposedAddresses, NameserverAddresses []string
	K8gbCompat                            bool
	// StatusPageAddress is for member.Listen.
	StatusPageAddress string
}
