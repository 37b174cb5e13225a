package k8gb

import (
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Gslb is k8gb's request to steer hosts. Portolan serves it through a portolan.dev Gslb of the same name.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="strategy",type=string,JSONPath=`.spec.strategy.type`
// +kubebuilder:printcolumn:name="geoTag",type=string,JSONPath=`.status.geoTag`
// +kubebuilder:printcolumn:name="hosts",type=string,JSONPath=`.status.hosts`,priority=1
type Gslb struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec GslbSpec `json:"spec,omitzero"`
	// +optional
	Status GslbStatus `json:"status,omitzero"`
}

// GslbSpec says what to resolve and how to steer it.
// +kubebuilder:object:generate=true
type GslbSpec struct {
	// Ingress is generated under the name of the Gslb, unless resourceRef is set.
	// +optional
	Ingress IngressSpec `json:"ingress,omitzero"`
	// ResourceRef selects a routing object in the namespace of the Gslb.
	// +optional
	ResourceRef ResourceRef `json:"resourceRef,omitzero"`
	// ServiceHealthPolicy says whether Any (the default) or All of a host's Services must be healthy.
	// +kubebuilder:validation:Enum=Any;All
	ServiceHealthPolicy string `json:"serviceHealthPolicy,omitempty"`
	// Strategy chooses among the sites.
	Strategy Strategy `json:"strategy"`
}

// IngressSpec is the spec of a generated Ingress.
// +kubebuilder:object:generate=true
type IngressSpec struct {
	// IngressClassName names the IngressClass.
	IngressClassName *string `json:"ingressClassName,omitempty"`
	// Backend becomes the defaultBackend of the Ingress.
	Backend *networkingv1.IngressBackend `json:"backend,omitempty"`
	// TLS is copied to the Ingress.
	TLS []networkingv1.IngressTLS `json:"tls,omitempty"`
	// Rules is copied to the Ingress.
	Rules []IngressRule `json:"rules,omitempty"`
}

// IngressRule is a rule of an Ingress, which here must have paths.
// +kubebuilder:object:generate=true
type IngressRule struct {
	// Host is the name to steer.
	Host string `json:"host,omitempty"`
	// HTTP maps paths to backends.
	HTTP *networkingv1.HTTPIngressRuleValue `json:"http"`
}

// ResourceRef selects one routing object, by name or by labels.
// +kubebuilder:object:generate=true
type ResourceRef struct {
	// APIVersion is that of the routing object.
	APIVersion string `json:"apiVersion,omitempty"`
	// Kind is that of the routing object.
	Kind string `json:"kind,omitempty"`
	// Name selects by name, and wins over labels.
	Name string `json:"name,omitempty"`
	// Namespace must be that of the Gslb.
	Namespace string `json:"namespace,omitempty"`
	// UID has no effect, as in k8gb.
	UID string `json:"uid,omitempty"`
	// ResourceVersion has no effect, as in k8gb.
	ResourceVersion string `json:"resourceVersion,omitempty"`
	// FieldPath has no effect, as in k8gb.
	FieldPath string `json:"fieldPath,omitempty"`

	metav1.LabelSelector `json:",inline"`

	// Ingress selects an Ingress by labels, as k8gb spelled it in 2024.
	Ingress *metav1.LabelSelector `json:"ingress,omitempty"`
}

// Strategy chooses among the sites.
// +kubebuilder:object:generate=true
type Strategy struct {
	// Type is failover, roundRobin or geoip.
	Type string `json:"type"`
	// Weight gives each site its share of roundRobin, from 0 to 1000.
	Weight map[string]int64 `json:"weight,omitempty"`
	// PrimaryGeoTag is the site that failover prefers.
	PrimaryGeoTag string `json:"primaryGeoTag,omitempty"`
	// DNSTTLSeconds is the TTL of the answers. Default, also for 0: 30.
	DNSTTLSeconds int64 `json:"dnsTtlSeconds,omitempty"`
	// SplitBrainThresholdSeconds has no effect, as in k8gb.
	SplitBrainThresholdSeconds int64 `json:"splitBrainThresholdSeconds,omitempty"`
}

// GslbStatus is the status of the portolan.dev Gslb, in k8gb's shape.
// +kubebuilder:object:generate=true
type GslbStatus struct {
	// ServiceHealth is the health of each host at this site.
	ServiceHealth map[string]string `json:"serviceHealth"`
	// HealthyRecords holds the addresses that each host is answered with.
	HealthyRecords map[string][]string `json:"healthyRecords"`
	// GeoTag names this site.
	GeoTag string `json:"geoTag"`
	// Hosts lists the hosts, joined by a comma and a space.
	Hosts string `json:"hosts,omitempty"`
	// LoadBalancer holds this site's addresses.
	// +optional
	LoadBalancer LoadBalancer `json:"loadBalancer,omitzero"`
	// Servers gives the Services of each host.
	Servers []Server `json:"servers,omitempty"`
}

// LoadBalancer holds exposed addresses.
// +kubebuilder:object:generate=true
type LoadBalancer struct {
	// ExposedIPs are the addresses that clients connect to.
	ExposedIPs []string `json:"exposedIps,omitempty"`
}

// Server is a host and its backends.
// +kubebuilder:object:generate=true
type Server struct {
	// Host is the name that is steered.
	Host string `json:"host,omitempty"`
	// Services get its traffic.
	Services []Service `json:"services,omitempty"`
}

// Service names a backend.
type Service struct {
	// Namespace is that of the Service.
	Namespace string `json:"namespace"`
	// Name is that of the Service.
	Name string `json:"name"`
}

// ZoneDelegation is k8gb's request to serve a zone. Portolan serves it through a GslbZone.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=zd
// +kubebuilder:printcolumn:name="LoadBalancedZone",type=string,JSONPath=`.spec.loadBalancedZone`
// +kubebuilder:printcolumn:name="ParentZone",type=string,JSONPath=`.spec.parentZone`
// +kubebuilder:printcolumn:name="NegTTL",type=integer,JSONPath=`.spec.dnsZoneNegTTL`
type ZoneDelegation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec ZoneDelegationSpec `json:"spec,omitzero"`
	// +optional
	Status ZoneDelegationStatus `json:"status,omitzero"`
}

// ZoneDelegationSpec names a zone and its parent.
// +kubebuilder:validation:XValidation:rule="self.loadBalancedZone.endsWith('.' + self.parentZone)",message="loadBalancedZone must lie below parentZone"
type ZoneDelegationSpec struct {
	// LoadBalancedZone is the zone that the sites serve.
	// +kubebuilder:validation:MaxLength=254
	LoadBalancedZone string `json:"loadBalancedZone"`
	// ParentZone is the zone that delegates it.
	// +kubebuilder:validation:MaxLength=254
	ParentZone string `json:"parentZone"`
	// NegativeTTL is how long resolvers keep an answer without records, in seconds.
	NegativeTTL int64 `json:"dnsZoneNegTTL"`
	// DoFinalize has no effect: a site always withdraws its glue with the zone, and never the NS set.
	DoFinalize bool `json:"doFinalize,omitempty"`
}

// ZoneDelegationStatus lists the nameservers of the zone.
// +kubebuilder:object:generate=true
type ZoneDelegationStatus struct {
	// DNSServers has an entry for each address of each site's nameserver.
	DNSServers []DNSServer `json:"dnsServers,omitempty"`
}

// DNSServer is one address of a nameserver.
type DNSServer struct {
	// Name is the name in the NS set.
	Name string `json:"name"`
	// Address is an IP address.
	Address string `json:"address"`
}
