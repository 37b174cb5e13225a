package k8gb

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"portolan.dev/portolan/api/v1beta1"
)

const delegationPrefix = "k8gb-ns-extdns-"

// DNSType is the value of Portolan's label that means what k8gb's label on a DNSEndpoint does, or empty.
func DNSType(labels map[string]string) string {
	switch value := cmp.Or(labels[labelDNSType], labels[labelLegacyDNSType]); value {
	case v1beta1.DNSTypeLocal, v1beta1.DNSTypeExternal:
		return value
	default:
		return ""
	}
}

// Generated reports whether k8gb wrote a DNSEndpoint that has its label, for a Gslb or for the delegation.
// Served as static records, those would freeze the answers that k8gb last gave.
func Generated(endpoint *unstructured.Unstructured) bool {
	if ownedByGslb(endpoint) || strings.HasPrefix(endpoint.GetName(), delegationPrefix) {
		return true
	}
	// An owner is lost in an export or a restore.
	records, _, _ := unstructured.NestedFieldNoCopy(endpoint.Object, "spec", "endpoints")
	list, _ := records.([]any)
	for _, record := range list {
		fields, _ := record.(map[string]any)
		if name, _ := fields["dnsName"].(string); strings.HasPrefix(name, "localtargets-") {
			return true
		}
	}
	return false
}
