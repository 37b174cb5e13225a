#!/usr/bin/env bash
# One cluster on one node: `node.sh NAME N`. It is the first process of the namespaces that world.sh makes for it.
set -euo pipefail
source "$RIG/await.sh"
name=$1 n=$2
address=10.$n.0.1
cd "$STATE/$name"
trap 'touch failed' EXIT
export KUBECONFIG=$PWD/kubeconfig HOME=$PWD
hostname "$name"
touch unshared

# The kubelet gets its own view of all that it would change on the machine.
mkdir lib log cni settings
hierarchies=$(grep -E '^\S+ \S+ cgroup2? ' /proc/mounts)
mount -t tmpfs tmpfs /run
mount --bind lib /var/lib
mount --bind log /var/log
mount --bind /dev/null /dev/kmsg
mount -t sysfs -o ro sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
while read -r source folder type options _; do
	mkdir -p "$folder"
	mount -t "$type" -o "$options" "$source" "$folder"
done <<<"$hierarchies"
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
	kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
	key=${setting%=*}
	echo "${setting#*=}" >"settings/${key##*/}"
	mount --bind "settings/${key##*/}" "/proc/sys/$key"
done
mount --make-rshared /

await "the link to the world" ip link show uplink
ip link set lo up
ip address add "10.200.0.1$n/24" dev uplink
ip link set uplink up
ip route add default via 10.200.0.1
ip link add cni0 type bridge
ip address add "$address/24" dev cni0
ip link set cni0 address "02:00:00:00:0$n:01" up
ip route add "10.10$n.0.0/24" dev cni0
# A load balancer whose Service is gone drops its packets.
ip route add blackhole "10.$n.1.0/24"
sysctl -qw net.ipv4.ip_forward=1

cat >cni/pods.conflist <<EOF
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "subnet": "10.$n.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
EOF
cat >containerd.toml <<EOF
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/standin:e2e"
restrict_oom_score_adj = true
cni = {bin_dir = "/usr/lib/cni", conf_dir = "$PWD/cni"}
EOF
cat >kubelet.yaml <<EOF
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {x509: {clientCAFile: $STATE/ca.crt}}
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
protectKernelDefaults: true
oomScoreAdj: 0
maxOpenFiles: $(ulimit -Hn)
resolvConf: ""
makeIPTablesUtilChains: false
volumePluginDir: /var/lib/volume-plugins
# An image that is collected cannot be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 50Mi}
EOF
cat >kube-proxy.yaml <<EOF
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection: {kubeconfig: $KUBECONFIG}
mode: nftables
clusterCIDR: 10.$n.0.0/24
oomScoreAdj: 0
# The size of the table is the whole machine's.
conntrack: {maxPerCore: 0}
EOF

start() { "$@" >"$1.log" 2>&1 & }
start containerd --config containerd.toml
start etcd --data-dir /run/etcd --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
	--listen-peer-urls http://127.0.0.1:2380
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$address" --service-cluster-ip-range "10.10$n.0.0/24" \
	--authorization-mode RBAC --enable-admission-plugins OwnerReferencesPermissionEnforcement --client-ca-file ../ca.crt \
	--tls-cert-file ../admin.crt --tls-private-key-file ../admin.key \
	--kubelet-client-certificate ../admin.crt --kubelet-client-key ../admin.key --kubelet-preferred-address-types InternalIP \
	--service-account-issuer https://kubernetes.default.svc \
	--service-account-key-file ../accounts.key --service-account-signing-key-file ../accounts.key
await containerd ctr version
for image in "$IMAGES"/*.tar; do ctr --namespace k8s.io images import "$image"; done

await "the API server" kubectl get --raw /readyz
alone=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)
start kube-controller-manager "${alone[@]}" --root-ca-file ../ca.crt --service-account-private-key-file ../accounts.key \
	--flex-volume-plugin-dir /var/lib/volume-plugins
start kube-scheduler "${alone[@]}"
start kubelet --kubeconfig "$KUBECONFIG" --config kubelet.yaml --node-ip "$address"
await "the node" kubectl wait "node/$name" --for condition=Ready --timeout 20s
start kube-proxy --config kube-proxy.yaml
await "the default ServiceAccount" kubectl get serviceaccount default
await kube-proxy nft list chain ip kube-proxy services
touch ready
wait
