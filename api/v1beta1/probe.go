package v1beta1

// Probe checks each exposed address of a host. An address that fails is withdrawn by itself.
//
// +kubebuilder:validation:XValidation:rule="has(self.http) != has(self.tcp)",message="set either http or tcp"
// +kubebuilder:validation:XValidation:rule="!has(self.timeoutSeconds) || self.timeoutSeconds <= (has(self.intervalSeconds) ? self.intervalSeconds : 5)",message="timeoutSeconds cannot be longer than intervalSeconds (default 5)"
type Probe struct {
	// HTTP sends a GET request with the host as Host and SNI.
	// +optional
	HTTP *HTTPProbe `json:"http,omitempty"`
	// TCP opens a connection.
	// +optional
	TCP *TCPProbe `json:"tcp,omitempty"`
	// IntervalSeconds is the time between checks. Default 5.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=3600
	// +optional
	IntervalSeconds int32 `json:"intervalSeconds,omitempty"`
	// TimeoutSeconds bounds one check. Default 2, or the interval if that is shorter.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=30
	// +optional
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`
	// FailureThreshold is the number of failures in a row that withdraws an address. Default 2.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	FailureThreshold int32 `json:"failureThreshold,omitempty"`
	// SuccessThreshold is the number of successes in a row that brings it back. Default: failureThreshold plus 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	SuccessThreshold int32 `json:"successThreshold,omitempty"`
}

// HTTPProbe is a GET request. It follows no redirect and reads no body.
//
// +kubebuilder:validation:XValidation:rule="(has(self.scheme) && self.scheme == 'HTTPS') || (!has(self.caBundle) && (!has(self.insecureSkipVerify) || !self.insecureSkipVerify))",message="caBundle and insecureSkipVerify need scheme HTTPS"
// +kubebuilder:validation:XValidation:rule="!has(self.caBundle) || !has(self.insecureSkipVerify) || !self.insecureSkipVerify",message="set caBundle or insecureSkipVerify, not both"
// +structType=atomic
type HTTPProbe struct {
	// Scheme is HTTP (the default) or HTTPS.
	// +kubebuilder:validation:Enum=HTTP;HTTPS
	// +optional
	Scheme string `json:"scheme,omitempty"`
	// Port defaults to 80, or 443 for HTTPS.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port int32 `json:"port,omitempty"`
	// Path may hold a query. Default "/".
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^/([!\"$&-~]|%[0-9A-Fa-f]{2})*$')",message="path starts with a slash, and holds URL characters only: no spaces and no fragment"
	// +optional
	Path string `json:"path,omitempty"`
	// ExpectedStatuses lists the statuses that pass. Default: 200 to 399.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:Minimum=200
	// +kubebuilder:validation:items:Maximum=599
	// +listType=set
	// +optional
	ExpectedStatuses []int32 `json:"expectedStatuses,omitempty"`
	// CABundle holds PEM certificates to trust in place of the public roots.
	// +kubebuilder:validation:MaxLength=16384
	// +kubebuilder:validation:XValidation:rule="self.contains('-----BEGIN CERTIFICATE-----')",message="caBundle holds PEM text, not base64"
	// +optional
	CABundle string `json:"caBundle,omitempty"`
	// InsecureSkipVerify accepts any certificate.
	// +optional
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`
}

// TCPProbe is a TCP connection.
type TCPProbe struct {
	// Port is the port to connect to.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`
}
