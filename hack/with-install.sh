#!/usr/bin/env bash
# Installs the product on the cluster in KUBECONFIG, then runs a command with ko, kubectl and helm on PATH:
#   hack/with-install.sh go test -tags e2e ./test/e2e -run Standby
set -euo pipefail
source "$(dirname "$0")/lib.sh"
cd "$ROOT"

[[ -n ${KO_DOCKER_REPO:-} ]] || die "set KO_DOCKER_REPO to a registry that the cluster can pull from; for kind, to kind.local"
ensure_ko
ensure_kubectl
ensure_helm
kubectl get --raw /readyz >/dev/null || die "the cluster in KUBECONFIG does not answer"

ko apply --sbom=none -f config
exec "$@"
