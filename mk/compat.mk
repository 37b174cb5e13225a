.PHONY: generate-k8gb
generate: generate-k8gb
generate-k8gb: generate-tools
	$(CONTROLLER_GEN) object crd paths=./internal/k8gb output:crd:dir=chart/portolan/files/k8gb
