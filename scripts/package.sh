#!/usr/bin/env bash
# Builds the release archives, and their checksums, in dist/ or the given folder.
# Each holds the program and the committed licence, change log and manual.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:-$root/dist}"
out=$(cd "${1:-$root/dist}" && pwd)
cd "$root"

version=$(git describe --tags --always --dirty)
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT

for os in linux darwin windows; do
  for arch in amd64 arm64; do
    name=kgdb-$version-$os-$arch program=kgdb format=tar.gz
    if [ $os = windows ]; then program=kgdb.exe format=zip; fi
    CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags='-s -w' -o "$build/$program" ./cmd/kgdb
    git archive --output="$out/$name.$format" --prefix="$name/" --add-file="$build/$program" \
      HEAD LICENSE README.md CHANGELOG.md docs
    echo "$out/$name.$format"
  done
done
cd "$out"
shasum -a 256 "kgdb-$version"-* >SHA256SUMS
