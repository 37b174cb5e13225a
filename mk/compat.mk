.PHONY: generate-k8gb
generate-k8gb: ## Generate the equivalents of k8gb's CRDs from our types
	$(CONTROLLER_GEN) object crd paths=./internal/k8gb output:crd:dir=chart/portolan/files/k8gb
