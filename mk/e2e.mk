E2E_PACKAGES := bind9 bind9-dnsutils unbound prometheus chromium

.PHONY: e2e e2e-packages
e2e: build cluster-tools e2e-packages ## Run the tests that need Debian packages (Linux, root)
	go test -tags e2e -run '^TestE2E' -count=1 $(TESTFLAGS) ./...
	PORTOLAN_BINARY=$(CURDIR)/bin/portolan go -C terratest test -tags e2e -run '^TestE2E' -count=1 -p 1 -timeout 30m $(TESTFLAGS) ./...

e2e-packages:
	@hack/debian-packages.sh $(E2E_PACKAGES)
