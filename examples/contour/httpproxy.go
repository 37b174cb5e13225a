package main

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// httpProxy has the few fields of Contour's HTTPProxy that the resolver reads. The cache drops the rest.
type httpProxy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		VirtualHost struct {
			FQDN string `json:"fqdn"`
		} `json:"virtualhost"`
		Routes   []route   `json:"routes"`
		Includes []include `json:"includes"`
		TCPProxy struct {
			Services []service `json:"services"`
			Include  include   `json:"include"`
		} `json:"tcpproxy"`
	} `json:"spec"`
	Status struct {
		CurrentStatus string                    `json:"currentStatus"`
		LoadBalancer  corev1.LoadBalancerStatus `json:"loadBalancer"`
	} `json:"status"`
}

type route struct {
	Services       []service `json:"services"`
	Redirect       *struct{} `json:"requestRedirectPolicy"`
	DirectResponse *struct{} `json:"directResponsePolicy"`
}

type service struct {
	Name   string `json:"name"`
	Port   int    `json:"port"`
	Weight int64  `json:"weight"`
	Mirror bool   `json:"mirror"`
}

type include struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// DeepCopyObject makes httpProxy a runtime.Object.
func (p *httpProxy) DeepCopyObject() runtime.Object {
	c := *p
	p.DeepCopyInto(&c.ObjectMeta)
	p.Status.LoadBalancer.DeepCopyInto(&c.Status.LoadBalancer)
	c.Spec.Includes = slices.Clone(p.Spec.Includes)
	c.Spec.TCPProxy.Services = slices.Clone(p.Spec.TCPProxy.Services)
	c.Spec.Routes = slices.Clone(p.Spec.Routes)
	for i, route := range p.Spec.Routes {
		c.Spec.Routes[i].Services = slices.Clone(route.Services)
	}
	return &c
}
