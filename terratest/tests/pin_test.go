package tests

import (
	_ "github.com/gruntwork-io/terratest/modules/helm"
	_ "github.com/gruntwork-io/terratest/modules/http-helper"
	_ "github.com/gruntwork-io/terratest/modules/k8s"
	_ "github.com/miekg/dns"
	_ "github.com/stretchr/testify/require"
	_ "portolan.dev/portolan/api/v1beta1"
	_ "sigs.k8s.io/controller-runtime/pkg/client"
	_ "sigs.k8s.io/yaml"
)
