# One file for every site. Name the site on the command line:
#   helm install portolan chart/portolan -n portolan -f two-sites.yaml --set geoTag=eu
zones:
  - name: cloud.example.com
    peers:
      - geoTag: eu
      - geoTag: us
peerKey:
  existingSecret: portolan-peer-key
image:
  repository: registry.example.com/portolan
