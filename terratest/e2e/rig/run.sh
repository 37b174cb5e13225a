#!/usr/bin/env bash
# Runs a command beside two real clusters, a parent zone and a resolver, all in namespaces with no way out.
#
#   run.sh IMAGE_FOLDER COMMAND...
#
# Every tarball in IMAGE_FOLDER is imported on both nodes. The cluster's programs are taken from the PATH.
# The command finds everything through the E2E_ variables that world.sh sets.
set -euo pipefail

((EUID == 0)) || { echo "The clusters need root: they make namespaces and cgroups." >&2; exit 1; }
RIG=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
IMAGES=$(cd "$1" && pwd)
STATE=$(mktemp -d -t portolan-e2e.XXXXXX)
# This process's own folder in each cgroup hierarchy. The nodes get children of those.
CGROUPS=$(awk 'NR == FNR { split($0, f, ":"); own[f[2]] = f[3]; next }
	$3 == "cgroup2" { print $2 own[""] }
	$3 == "cgroup" { for (names in own) if (names != "" && index("," $4 ",", "," names ",")) print $2 own[names] }' /proc/self/cgroup /proc/mounts)
export RIG IMAGES STATE CGROUPS
shift

clean_up() {
	local status=$? parent group
	trap '' INT TERM
	# All that the rig started is in the world's PID namespace, and ends with it.
	kill -KILL "$world" 2>/dev/null || true
	wait "$world" 2>/dev/null || true
	for parent in $CGROUPS; do
		for group in "$parent/${STATE##*/}"-*; do
			# A cgroup stays busy until the kernel has ended its last process.
			for _ in {1..300}; do
				[[ -d $group ]] || break
				find "$group" -depth -type d -exec rmdir {} + 2>/dev/null || sleep 0.1
			done
			[[ ! -d $group ]] || { echo "could not remove $group" >&2; status=1; }
		done
	done
	if ((status == 0 || status == 130)); then
		rm -rf "$STATE"
	else
		rm -rf "$STATE"/*/lib
		echo "The logs of the clusters and their pods are in $STATE" >&2
	fi
	exit "$status"
}

setpriv --pdeathsig KILL unshare --net --mount --pid --fork --kill-child --mount-proc "$RIG/world.sh" "$@" &
world=$!
trap clean_up EXIT
trap 'exit 130' INT TERM
wait "$world"
