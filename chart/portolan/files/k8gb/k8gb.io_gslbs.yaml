---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: gslbs.k8gb.io
spec:
  group: k8gb.io
  names:
    kind: Gslb
    listKind: GslbList
    plural: gslbs
    singular: gslb
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.strategy.type
      name: strategy
      type: string
    - jsonPath: .status.geoTag
      name: geoTag
      type: string
    - jsonPath: .status.hosts
      name: hosts
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Gslb is k8gb's request to steer hosts. Portolan serves it through
          a portolan.dev Gslb of the same name.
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
            description: GslbSpec says what to resolve and how to steer it.
            properties:
              ingress:
                description: Ingress is generated under the name of the Gslb, unless
                  resourceRef is set.
                properties:
                  backend:
                    description: Backend becomes the defaultBackend of the Ingress.
                    properties:
                      resource:
                        description: |-
                          resource is an ObjectRef to another Kubernetes resource in the namespace
                          of the Ingress object. If resource is specified, a service.Name and
                          service.Port must not be specified.
                          This is a mutually exclusive setting with "Service".
                        properties:
                          apiGroup:
                            description: |-
                              APIGroup is the group for the resource being referenced.
                              If APIGroup is not specified, the specified Kind must be in the core API group.
                              For any other third-party types, APIGroup is required.
                            type: string
                          kind:
                            description: Kind is the type of resource being referenced
                            type: string
                          name:
                            description: Name is the name of resource being referenced
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                        x-kubernetes-map-type: atomic
                      service:
                        description: |-
                          service references a service as a backend.
                          This is a mutually exclusive setting with "Resource".
                        properties:
                          name:
                            description: |-
                              name is the referenced service. The service must exist in
                              the same namespace as the Ingress object.
                            type: string
                          port:
                            description: |-
                              port of the referenced service. A port name or port number
                              is required for a IngressServiceBackend.
                            properties:
                              name:
                                description: |-
                                  name is the name of the port on the Service.
                                  This is a mutually exclusive setting with "Number".
                                type: string
                              number:
                                description: |-
                                  number is the numerical port number (e.g. 80) on the Service.
                                  This is a mutually exclusive setting with "Name".
                                format: int32
                                type: integer
                            type: object
                            x-kubernetes-map-type: atomic
                        required:
                        - name
                        type: object
                    type: object
                  ingressClassName:
                    description: IngressClassName names the IngressClass.
                    type: string
                  rules:
                    description: Rules is copied to the Ingress.
                    items:
                      description: IngressRule is a rule of an Ingress, which here
                        must have paths.
                      properties:
                        host:
                          description: Host is the name to steer.
                          type: string
                        http:
                          description: HTTP maps paths to backends.
                          properties:
                            paths:
                              description: paths is a collection of paths that map
                                requests to backends.
                              items:
                                description: |-
                                  HTTPIngressPath associates a path with a backend. Incoming urls matching the
                                  path are forwarded to the backend.
                                properties:
                                  backend:
                                    description: |-
                                      backend defines the referenced service endpoint to which the traffic
                                      will be forwarded to.
                                    properties:
                                      resource:
                                        description: |-
                                          resource is an ObjectRef to another Kubernetes resource in the namespace
                                          of the Ingress object. If resource is specified, a service.Name and
                                          service.Port must not be specified.
                                          This is a mutually exclusive setting with "Service".
                                        properties:
                                          apiGroup:
                                            description: |-
                                              APIGroup is the group for the resource being referenced.
                                              If APIGroup is not specified, the specified Kind must be in the core API group.
                                              For any other third-party types, APIGroup is required.
                                            type: string
                                          kind:
                                            description: Kind is the type of resource
                                              being referenced
                                            type: string
                                          name:
                                            description: Name is the name of resource
                                              being referenced
                                            type: string
                                        required:
                                        - kind
                                        - name
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      service:
                                        description: |-
                                          service references a service as a backend.
                                          This is a mutually exclusive setting with "Resource".
                                        properties:
                                          name:
                                            description: |-
                                              name is the referenced service. The service must exist in
                                              the same namespace as the Ingress object.
                                            type: string
                                          port:
                                            description: |-
                                              port of the referenced service. A port name or port number
                                              is required for a IngressServiceBackend.
                                            properties:
                                              name:
                                                description: |-
                                                  name is the name of the port on the Service.
                                                  This is a mutually exclusive setting with "Number".
                                                type: string
                                              number:
                                                description: |-
                                                  number is the numerical port number (e.g. 80) on the Service.
                                                  This is a mutually exclusive setting with "Name".
                                                format: int32
                                                type: integer
                                            type: object
                                            x-kubernetes-map-type: atomic
                                        required:
                                        - name
                                        type: object
                                    type: object
                                  path:
                                    description: |-
                                      path is matched against the path of an incoming request. Currently it can
                                      contain characters disallowed from the conventional "path" part of a URL
                                      as defined by RFC 3986. Paths must begin with a '/' and must be present
                                      when using PathType with value "Exact" or "Prefix".
                                    type: string
                                  pathType:
                                    description: |-
                                      pathType determines the interpretation of the path matching. PathType can
                                      be one of the following values:
                                      * Exact: Matches the URL path exactly.
                                      * Prefix: Matches based on a URL path prefix split by '/'. Matching is
                                        done on a path element by element basis. A path element refers is the
                                        list of labels in the path split by the '/' separator. A request is a
                                        match for path p if every p is an element-wise prefix of p of the
                                        request path. Note that if the last element of the path is a substring
                                        of the last element in request path, it is not a match (e.g. /foo/bar
                                        matches /foo/bar/baz, but does not match /foo/barbaz).
                                      * ImplementationSpecific: Interpretation of the Path matching is up to
                                        the IngressClass. Implementations can treat this as a separate PathType
                                        or treat it identically to Prefix or Exact path types.
                                      Implementations are required to support all path types.
                                    type: string
                                required:
                                - backend
                                - pathType
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - paths
                          type: object
                      required:
                      - http
                      type: object
                    type: array
                  tls:
                    description: TLS is copied to the Ingress.
                    items:
                      description: IngressTLS describes the transport layer security
                        associated with an ingress.
                      properties:
                        hosts:
                          description: |-
                            hosts is a list of hosts included in the TLS certificate. The values in
                            this list must match the name/s used in the tlsSecret. Defaults to the
                            wildcard host setting for the loadbalancer controller fulfilling this
                            Ingress, if left unspecified.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        secretName:
                          description: |-
                            secretName is the name of the secret used to terminate TLS traffic on
                            port 443. Field is left optional to allow TLS routing based on SNI
                            hostname alone. If the SNI host in a listener conflicts with the "Host"
                            header field used by an IngressRule, the SNI host is used for termination
                            and value of the "Host" header is used for routing.
                          type: string
                      type: object
                    type: array
                type: object
              resourceRef:
                description: ResourceRef selects a routing object in the namespace
                  of the Gslb.
                properties:
                  apiVersion:
                    description: APIVersion is that of the routing object.
                    type: string
                  fieldPath:
                    description: FieldPath has no effect, as in k8gb.
                    type: string
                  ingress:
                    description: Ingress selects an Ingress by labels, as k8gb spelled
                      it in 2024.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  kind:
                    description: Kind is that of the routing object.
                    type: string
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                  name:
                    description: Name selects by name, and wins over labels.
                    type: string
                  namespace:
                    description: Namespace must be that of the Gslb.
                    type: string
                  resourceVersion:
                    description: ResourceVersion has no effect, as in k8gb.
                    type: string
                  uid:
                    description: UID has no effect, as in k8gb.
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              serviceHealthPolicy:
                description: ServiceHealthPolicy says whether Any (the default) or
                  All of a host's Services must be healthy.
                enum:
                - Any
                - All
                type: string
              strategy:
                description: Strategy chooses among the sites.
                properties:
                  dnsTtlSeconds:
                    description: 'DNSTTLSeconds is the TTL of the answers. Default,
                      also for 0: 30.'
                    format: int64
                    type: integer
                  primaryGeoTag:
                    description: PrimaryGeoTag is the site that failover prefers.
                    type: string
                  splitBrainThresholdSeconds:
                    description: SplitBrainThresholdSeconds has no effect, as in k8gb.
                    format: int64
                    type: integer
                  type:
                    description: Type is failover, roundRobin or geoip.
                    type: string
                  weight:
                    additionalProperties:
                      format: int64
                      type: integer
                    description: Weight gives each site its share of roundRobin, from
                      0 to 1000.
                    type: object
                required:
                - type
                type: object
            required:
            - strategy
            type: object
          status:
            description: GslbStatus is the status of the portolan.dev Gslb, in k8gb's
              shape.
            properties:
              geoTag:
                description: GeoTag names this site.
                type: string
              healthyRecords:
                additionalProperties:
                  items:
                    type: string
                  type: array
                description: HealthyRecords holds the addresses that each host is
                  answered with.
                type: object
              hosts:
                description: Hosts lists the hosts, joined by a comma and a space.
                type: string
              loadBalancer:
                description: LoadBalancer holds this site's addresses.
                properties:
                  exposedIps:
                    description: ExposedIPs are the addresses that clients connect
                      to.
                    items:
                      type: string
                    type: array
                type: object
              servers:
                description: Servers gives the Services of each host.
                items:
                  description: Server is a host and its backends.
                  properties:
                    host:
                      description: Host is the name that is steered.
                      type: string
                    services:
                      description: Services get its traffic.
                      items:
                        description: Service names a backend.
                        properties:
                          name:
                            description: Name is that of the Service.
                            type: string
                          namespace:
                            description: Namespace is that of the Service.
                            type: string
                        required:
                        - name
                        - namespace
                        type: object
                      type: array
                  type: object
                type: array
              serviceHealth:
                additionalProperties:
                  type: string
                description: ServiceHealth is the health of each host at this site.
                type: object
            required:
            - geoTag
            - healthyRecords
            - serviceHealth
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
