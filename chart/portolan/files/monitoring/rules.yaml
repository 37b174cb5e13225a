# Every replica of both processes has its own view. The rules fold those into one alert,
# and keep any label that you add, such as the cluster.
groups:
  - name: portolan
    rules:
      - alert: PortolanHostDown
        expr: max without (job, instance, pod, service) (portolan_host_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No healthy site serves {{ $labels.host }}."
          runbook: docs/runbook.md#portolanhostdown
      - alert: PortolanHostFailedOver
        expr: min without (job, instance, pod, service) (portolan_host_failed_over) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} is not served by its primary site."
          runbook: docs/runbook.md#portolanhostfailedover
      - alert: PortolanHostFlapping
        expr: max without (job, instance, pod, service) (increase(portolan_host_failovers_total[15m])) > 2.5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} has failed over three times or more in 15 minutes."
          runbook: docs/runbook.md#portolanhostflapping
      - alert: PortolanSiteUnhealthy
        expr: max without (job, instance, pod, service, state) (portolan_host_site_state{state=~"Unhealthy|Withdrawn"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Site {{ $labels.site }} cannot serve {{ $labels.host }}."
          runbook: docs/runbook.md#portolansiteunhealthy
      - alert: PortolanPolicyDisputed
        expr: max without (job, instance, pod, service) (portolan_host_policy_agreed) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The sites disagree on the strategy of {{ $labels.host }}."
          runbook: docs/runbook.md#portolanpolicydisputed
      - alert: PortolanNameserverDown
        expr: absent(up{job="portolan-nameserver"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No nameserver of this site can be scraped."
          runbook: docs/runbook.md#portolannameserverdown
      - alert: PortolanNameserverFailing
        expr: >-
          sum without (instance, pod, type, rcode) (rate(portolan_dns_queries_total{rcode="SERVFAIL"}[5m]))
          / sum without (instance, pod, type, rcode) (rate(portolan_dns_queries_total[5m])) > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "More than 1% of queries are answered with SERVFAIL."
          runbook: docs/runbook.md#portolannameserverfailing
      - alert: PortolanControllerStopped
        expr: max without (job, instance, pod, service) (portolan_site_stale) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The health of site {{ $labels.site }} is frozen, because its controller or API server has stopped."
          runbook: docs/runbook.md#portolancontrollerstopped
      - alert: PortolanZoneNotDelegated
        expr: max without (job, instance, pod, service) (portolan_zone_delegated) == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "The parent of {{ $labels.zone }} does not refer to this site."
          runbook: docs/runbook.md#portolanzonenotdelegated
      - alert: PortolanPeerSilent
        expr: max without (job, instance, pod, service, state) (portolan_peer_state{state=~"Silent|Lost"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Site {{ $labels.peer }} is not heard in {{ $labels.zone }}."
          runbook: docs/runbook.md#portolanpeersilent
      - alert: PortolanPeerRelayed
        expr: max without (job, instance, pod, service, state) (portolan_peer_state{state="Relayed"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Site {{ $labels.peer }} is heard only through another site."
          runbook: docs/runbook.md#portolanpeerrelayed
      - alert: PortolanPeerPolled
        expr: max without (job, instance, pod, service) (portolan_peer_polled) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Site {{ $labels.peer }} gives no signed report."
          runbook: docs/runbook.md#portolanpeerpolled
      - alert: PortolanPeerOneSided
        expr: max without (job, instance, pod, service) (portolan_peer_one_sided) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Site {{ $labels.peer }} leaves this site out of its answers in {{ $labels.zone }}."
          runbook: docs/runbook.md#portolanpeeronesided
      - alert: PortolanDrainForgotten
        expr: max without (job, instance, pod, service) (portolan_site_drained) == 1
        for: 12h
        labels: {severity: warning}
        annotations:
          summary: "Site {{ $labels.site }} has been drained from {{ $labels.zone }} for 12 hours."
          runbook: docs/runbook.md#portolandrainforgotten
      - alert: PortolanGeoIPDatabaseFailing
        expr: max without (instance, pod) (portolan_geoip_database_failing) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The geoip database is missing or corrupt."
          runbook: docs/runbook.md#portolangeoipdatabasefailing
