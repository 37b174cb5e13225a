package k8gb

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"portolan.dev/portolan/api/v1beta1"
)

// DNSTypeLabels are those on which k8gb's external-dns filters, in its newer and its older releases.
func DNSTypeLabels() []string { return []string{labelDNSType, labelLegacyDNSType} }

// IsDelegation reports whether a DNSEndpoint has the name of k8gb's NS set and glue.
// Newer releases add the zone to it, and older ones nothing.
func IsDelegation(name string) bool { return strings.HasPrefix(name, "k8gb-ns-extdns") }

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
	if ownedByGslb(endpoint) || IsDelegation(endpoint.GetName()) {
		return true
	}
	// An owner is lost in an export or a restore.
	return slices.ContainsFunc(records(endpoint), func(record map[string]any) bool {
		name, _ := record["dnsName"].(string)
		return strings.HasPrefix(name, "localtargets-")
	})
}

// CheckRecords names the records of a hand-written DNSEndpoint that k8gb's CoreDNS plugin would steer.
func CheckRecords(endpoint *unstructured.Unstructured) []Finding {
	var findings []Finding
	for i, record := range records(endpoint) {
		labels, _ := record["labels"].(map[string]any)
		for key, value := range labels {
			if key == "strategy" && value == "geoip" || strings.HasPrefix(key, "weight-") {
				findings = append(findings, finding(at("spec", "endpoints", strconv.Itoa(i), "labels"),
					"%v is answered with all its targets: geoip and weights need a Gslb", record["dnsName"]))
				break
			}
		}
	}
	return findings
}

func records(endpoint *unstructured.Unstructured) []map[string]any {
	field, _, _ := unstructured.NestedFieldNoCopy(endpoint.Object, "spec", "endpoints")
	list, _ := field.([]any)
	records := make([]map[string]any, len(list))
	for i, record := range list {
		records[i], _ = record.(map[string]any)
	}
	return records
}
