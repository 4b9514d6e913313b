#!/bin/sh
# Builds a static Linux binary, an RPM and a DEB.
#   GOARCH   the processor: amd64 or arm64 (default: this machine's)
#   VERSION  such as 1.2.0 (default: Go's, from the git tag or commit)
#   DIST     the folder for them (default: dist)
set -eu
cd "$(dirname "$0")"

DIST=${DIST:-dist}
ARCH=$(go env GOARCH)
export CGO_ENABLED=0
unset GOOS GOARCH # nfpm runs on this machine

case ${VERSION:-0} in
[0-9]* | v[0-9]*) ;;
*) echo "VERSION must be a number such as 1.2.0, not $VERSION." >&2 && exit 1 ;;
esac

GOOS=linux GOARCH=$ARCH go build -trimpath -ldflags "-s -w -X main.version=${VERSION:-}" -o "$DIST/myhub" ./cmd/myhub
echo "Built $DIST/myhub"

# Go's version of an untagged commit starts with its time, so a later build is an upgrade.
VERSION=${VERSION:-$(go version -m "$DIST/myhub" | awk '$1 == "mod" { print ($3 == "(devel)" ? "0.0.0" : $3) }')}
export DIST ARCH VERSION

# Earlier packages for this processor would be caught by "rpm -ivh dist/*.rpm".
rm -f "$DIST"/myhub_*_"$ARCH".deb "$DIST"/myhub-*."$(echo "$ARCH" | sed 's/amd64/x86_64/; s/arm64/aarch64/')".rpm
for format in rpm deb; do
	go tool -modfile=packaging/nfpm.mod nfpm package --config packaging/nfpm.yaml --packager $format --target "$DIST/"
done
