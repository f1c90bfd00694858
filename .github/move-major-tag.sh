#!/usr/bin/env bash
# Moves vN to the release vN.x.y, unless it is already at a later commit: a backport must not move it back.
set -euo pipefail
release=$1

if [[ ! $release =~ ^v[0-9]+\.[0-9]+\.[0-9]+$ ]]; then
  echo "The release is not named vX.Y.Z, so no tag moves."
  exit 0
fi
major=${release%%.*}
if current=$(git rev-parse --verify --quiet "refs/tags/$major") &&
  ! git merge-base --is-ancestor "$current" "refs/tags/$release"; then
  echo "$major stays: $release does not build on it."
  exit 0
fi
git push --force-with-lease="refs/tags/$major:$current" origin "refs/tags/$release^{commit}:refs/tags/$major"
