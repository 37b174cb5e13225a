.PHONY: generate-reference
generate: generate-reference
generate-reference: generate-api
	go test ./cmd/portolan -run '^TestReference' -update
