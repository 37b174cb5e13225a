#!/usr/bin/env bash
# Fails if `make generate` changes a file. It compares before with after, so uncommitted work does not disturb it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

checksums() {
	git ls-files -z --cached --others --exclude-standard | sort -zu | while IFS= read -r -d '' file; do
		if [[ -f $file ]]; then printf '%s\0' "$file"; fi
	done | xargs -0 cksum
}

before=$(checksums)
"${MAKE:-make}" --no-print-directory generate
if ! changed=$(diff <(echo "$before") <(checksums)); then
	echo "These generated files were out of date, and have been rewritten. Commit them:" >&2
	sed -n 's/^[<>] [0-9]* [0-9]* /  /p' <<<"$changed" | sort -u >&2
	exit 1
fi
