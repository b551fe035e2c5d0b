#!/usr/bin/env bash
# Unpacks the released commit under .tools/, once, and prints the folder. Each PROGRAM is built into its bin/.
#   hack/released.sh [PROGRAM...]
set -euo pipefail
source "$(dirname "$0")/lib.sh"

folder=$TOOLS/released/$RELEASED_COMMIT
mkdir -p "$TOOLS/released"
# Test packages start together, and only one of them may write here.
exec 9>"$folder.lock"
flock 9

if [[ ! -d $folder ]]; then
  git -C "$ROOT" cat-file -e "$RELEASED_COMMIT" 2>/dev/null ||
    die "the released commit $RELEASED_COMMIT is not in this clone; run 'git fetch --unshallow'"
  rm -rf "$folder.partial"
  mkdir "$folder.partial"
  git -C "$ROOT" archive "$RELEASED_COMMIT" | tar -C "$folder.partial" -xf -
  mv "$folder.partial" "$folder"
fi
for program; do
  [[ -x $folder/bin/$program ]] || go -C "$folder" build -buildvcs=false -ldflags='-s -w' -o "bin/$program" "./cmd/$program"
done
echo "$folder"
