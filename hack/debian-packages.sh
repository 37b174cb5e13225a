#!/usr/bin/env bash
# Installs those of the named Debian packages that are missing, and starts none of their services.
set -euo pipefail

missing=()
for package in "$@"; do
	[[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
	echo "These Debian packages are missing, and installing them needs root and apt-get: ${missing[*]}" >&2
	exit 1
fi

# A machine that has a policy for starting services keeps its own.
policy=/usr/sbin/policy-rc.d
if [[ ! -e $policy ]]; then
	trap 'rm -f "$policy"' EXIT
	printf '#!/bin/sh\nexit 101\n' >"$policy"
	chmod +x "$policy"
fi

echo "==> installing ${missing[*]}" >&2
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}"
