# A stand-in for Contour's CRD: no schema, and a status that the test can write with the spec.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: httpproxies.projectcontour.io}
spec:
  group: projectcontour.io
  scope: Namespaced
  names: {kind: HTTPProxy, plural: httpproxies}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
