# Carries the delegation to Route 53, with an IAM role for the ServiceAccount portolan-external-dns.
# Rendered by the tests, but not run against AWS.
externalDns:
  enabled: true
  provider: aws
  extraArgs:
    - --aws-zone-type=public
  serviceAccountAnnotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/portolan-external-dns
  podTemplate:
    spec:
      containers:
        - name: external-dns
          env:
            - {name: AWS_DEFAULT_REGION, value: eu-west-1}
