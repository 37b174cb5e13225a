package k8gb

import (
	"fmt"

	"portolan.dev/portolan/terratest/lab"
)

// Backend is the Service and the ready EndpointSlice of an app, which lab.Site.SetReady can change.
func Backend(app lab.App) string {
	return fmt.Sprintf(`
---
apiVersion: v1
kind: Service
metadata: {name: %[1]s, namespace: %[2]s}
spec: {clusterIP: None, ports: [{name: http, port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: %[1]s
  namespace: %[2]s
  labels: {kubernetes.io/service-name: %[1]s, endpointslice.kubernetes.io/managed-by: lab.portolan.dev}
addressType: IPv4
ports: [{name: http, port: %[3]d}]
endpoints: [{addresses: [192.0.2.1], conditions: {ready: true}}]
`, app.Name, lab.AppNamespace, lab.HTTPPort)
}

// Rules are those of the app's Ingress, as YAML on one line.
func Rules(app lab.App) string {
	return fmt.Sprintf("[{host: %s, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: %s, port: {name: http}}}}]}}]", app.Host(), app.Name)
}

// Gslb is a k8gb Gslb with an embedded Ingress for the app. strategy is YAML on one line.
func Gslb(group string, app lab.App, strategy string) string {
	return fmt.Sprintf(`
---
apiVersion: %s/v1beta1
kind: Gslb
metadata: {name: %s, namespace: %s}
spec:
  ingress:
    tls: [{secretName: certificate}]
    rules: %s
  strategy: %s
`, group, app.Name, lab.AppNamespace, Rules(app), strategy)
}
