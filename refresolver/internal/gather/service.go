package gather

import corev1 "k8s.io/api/core/v1"

// OfService returns the addresses that the load balancer of a Service has given it.
func OfService(service *corev1.Service, warnings *Warnings) Addresses {
	var addresses Addresses
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return addresses
	}
	for _, entry := range service.Status.LoadBalancer.Ingress {
		if err := addresses.Add(entry.IP, entry.Hostname); err != nil {
			warnings.Addf("Service %s/%s: %v", service.Namespace, service.Name, err)
		}
	}
	return addresses
}
