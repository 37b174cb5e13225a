---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: zonedelegations.k8gb.io
spec:
  group: k8gb.io
  names:
    kind: ZoneDelegation
    listKind: ZoneDelegationList
    plural: zonedelegations
    shortNames:
    - zd
    singular: zonedelegation
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.loadBalancedZone
      name: LoadBalancedZone
      type: string
    - jsonPath: .spec.parentZone
      name: ParentZone
      type: string
    - jsonPath: .spec.dnsZoneNegTTL
      name: NegTTL
      type: integer
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: ZoneDelegation is k8gb's request to serve a zone. Portolan serves
          it through a GslbZone.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ZoneDelegationSpec names a zone and its parent.
            properties:
              dnsZoneNegTTL:
                description: NegativeTTL is how long resolvers keep an answer without
                  records, in seconds.
                format: int64
                type: integer
              doFinalize:
                description: 'DoFinalize has no effect: a site always withdraws its
                  glue with the zone, and never the NS set.'
                type: boolean
              loadBalancedZone:
                description: LoadBalancedZone is the zone that the sites serve.
                maxLength: 254
                type: string
              parentZone:
                description: ParentZone is the zone that delegates it.
                maxLength: 254
                type: string
            required:
            - dnsZoneNegTTL
            - loadBalancedZone
            - parentZone
            type: object
            x-kubernetes-validations:
            - message: loadBalancedZone must lie below parentZone
              rule: self.loadBalancedZone.endsWith('.' + self.parentZone)
          status:
            description: ZoneDelegationStatus lists the nameservers of the zone.
            properties:
              dnsServers:
                description: DNSServers has an entry for each address of each site's
                  nameserver.
                items:
                  description: DNSServer is one address of a nameserver.
                  properties:
                    address:
                      description: Address is an IP address.
                      type: string
                    name:
                      description: Name is the name in the NS set.
                      type: string
                  required:
                  - address
                  - name
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
