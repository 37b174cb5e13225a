# A router forwards port 53 of 198.51.100.53, UDP and TCP, to port 30053 of the nodes,
# and the apps are reached at 198.51.100.80.
nameserverAddresses: [198.51.100.53]
exposedAddresses: [198.51.100.80]
publishing:
  endpoints:
    - name: dns
      serviceType: NodePort
      ports:
        - {name: dns-udp, nodePort: 30053}
        - {name: dns-tcp, nodePort: 30053}
