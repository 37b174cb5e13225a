# The address of a load balancer that is being torn down is not published.
apiVersion: v1
kind: Service
metadata: {name: web, deletionTimestamp: "2024-01-01T00:00:00Z"}
spec: {type: LoadBalancer, ports: [{name: http, port: 80}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
