apiVersion: v2
name: portolan
description: A global server load balancer for Kubernetes
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [gslb, dns, failover, multi-cluster]
