#!/usr/bin/env bash
# Builds the release archives, and their checksums, in dist/ or the given folder.
# Each holds the program and the committed licence, change log and manual.
# With --wheels it also builds Python wheels, which needs hatchling on PATH.
# KGDB_TARGETS narrows the platforms, as in KGDB_TARGETS=linux/amd64.
set -euo pipefail
wheels=false
if [ "${1:-}" = --wheels ]; then wheels=true && shift; fi
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:-$root/dist}"
out=$(cd "${1:-$root/dist}" && pwd)
cd "$root"

version=$(git describe --tags --always --dirty)
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT

# The program is static, so one Linux wheel serves glibc and musl. Go needs macOS 12.
platform_tag() {
  case $1 in
    linux/amd64) echo manylinux2014_x86_64.musllinux_1_1_x86_64 ;;
    linux/arm64) echo manylinux2014_aarch64.musllinux_1_1_aarch64 ;;
    darwin/amd64) echo macosx_12_0_x86_64 ;;
    darwin/arm64) echo macosx_12_0_arm64 ;;
    windows/*) echo "win_${1#*/}" ;;
  esac
}

mkdir "$build/made"
for target in ${KGDB_TARGETS:-$(echo {linux,darwin,windows}/{amd64,arm64})}; do
  os=${target%/*} arch=${target#*/}
  name=kgdb-$version-$os-$arch program=kgdb format=tar.gz
  if [ "$os" = windows ]; then program=kgdb.exe format=zip; fi
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags='-s -w' -o "$build/$program" ./cmd/kgdb
  git archive --output="$build/made/$name.$format" --prefix="$name/" --add-file="$build/$program" \
    HEAD LICENSE README.md CHANGELOG.md docs
  if $wheels; then
    (cd python && KGDB_BINARY=$build/$program KGDB_PLATFORM=$(platform_tag "$target") KGDB_VERSION=$version \
      hatchling build --target wheel --directory "$build/made" >/dev/null)
  fi
done
cd "$build/made"
shasum -a 256 -- * >"$out/SHA256SUMS"
for made in *; do
  mv "$made" "$out/"
  echo "$out/$made"
done
