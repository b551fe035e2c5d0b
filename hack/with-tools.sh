#!/usr/bin/env bash
# Runs a command with kubectl and helm on PATH, where they can be had. Tests that need a missing one skip.
set -euo pipefail
source "$(dirname "$0")/lib.sh"

if have micromamba; then
  ensure_kubectl
  ensure_helm
fi
exec "$@"
