# shellcheck shell=bash
# await WHAT COMMAND... returns once the command succeeds, and ends the script if it never does.
await() {
	local what=$1 deadline=$((SECONDS + 300))
	shift
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || { echo "gave up waiting for $what" >&2; exit 1; }
		sleep 0.5
	done
}
