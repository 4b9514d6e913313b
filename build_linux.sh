#!/bin/sh
# Builds dist/myhub, a static Linux binary. GOARCH chooses the processor; VERSION overrides git.
set -eu
cd "$(dirname "$0")"

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo dev)}
CGO_ENABLED=0 GOOS=linux go build -trimpath -ldflags "-X main.version=$version" -o dist/myhub ./cmd/myhub
echo "Built dist/myhub $version"
