# With no load balancer: the nodes' own addresses take port 53, and become the glue.
publishing:
  endpoints:
    - name: dns
      serviceType: ClusterIP
      externalIPs: [192.0.2.11, 192.0.2.12]
