#!/usr/bin/env bash
# Runs a command on a fresh hack/one-node cluster, then takes it down: sudo hack/with-one-node.sh make e2e
set -euo pipefail
source "$(dirname "$0")/lib.sh"
(($#)) || die "name a command to run"

# The cluster's network has no way out, so all downloads come first.
ensure_one_node
ensure_ko
ensure_helm
go -C "$ROOT" mod download
go -C "$ROOT/hack/licenses" mod download

parent=$(mktemp -d)
export ONE_NODE_DIR=$parent/one-node
finish() {
  local status=$?
  ((status == 0)) || tail -n 5 "$ONE_NODE_DIR"/log/* >&2 || true
  "$ROOT/hack/one-node" down
  rm -rf "$parent"
}
trap finish EXIT
"$ROOT/hack/one-node" up
"$ROOT/hack/one-node" run "$@"
