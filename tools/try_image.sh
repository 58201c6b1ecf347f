#!/usr/bin/env bash
# Builds deploy/Dockerfile on a local Debian base, and asks and answers a question in the result.
# Run it as root, with buildah, debootstrap and redis-server. It needs no registry of images.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap '[ -z "${redis:-}" ] || { kill "$redis"; wait "$redis" || true; }; rm -rf "$work"' EXIT
export BUILDAH_ISOLATION=chroot
buildah() { command buildah --root "$work/images" --runroot "$work/run" --storage-driver vfs "$@"; }

# The base gets this machine's way to Debian's and Python's packages.
debootstrap --variant=minbase --include=python3-venv,ca-certificates bookworm "$work/base" ${MIRROR:-} >/dev/null
cp -r /etc/apt/apt.conf.d "$work/base/etc/apt/"
cp /etc/ssl/certs/ca-certificates.crt "$work/base/etc/ssl/certs/"
[ ! -f /etc/pip.conf ] || cp /etc/pip.conf "$work/base/etc/"
chroot "$work/base" python3 -m venv /usr/local
base=$(buildah from scratch)
buildah add --quiet "$base" "$work/base" /
buildah config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin ${PIP_INDEX_URL:+--env "PIP_INDEX_URL=$PIP_INDEX_URL"} "$base"
buildah commit --quiet "$base" python-base

buildah build --quiet --build-arg BASE=localhost/python-base -f deploy/Dockerfile -t decide .

port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
redis-server --bind 127.0.0.1 --port "$port" --dir "$work" --appendonly yes --appendfsync always >/dev/null &
redis=$!
buildah run --env "DECIDE_REDIS_URL=redis://127.0.0.1:$port" "$(buildah from decide)" -- bash -euc '
  [ "$(id -u)" = 10001 ]
  decide up --port 0 >/tmp/log 2>&1 &
  trap "kill $!" EXIT
  for _ in $(seq 60); do grep -q Ctrl-C /tmp/log && break; sleep 1; done
  DECIDE_ACTOR=shop/backend decide request --question "Which database?" --options SQLite,PostgreSQL --json >/tmp/asked
  id=$(python -c "import json; print(json.load(open(\"/tmp/asked\"))[\"id\"])")
  decide resolve "$id" --choice PostgreSQL
  DECIDE_ACTOR=shop/backend decide wait "$id" | grep PostgreSQL
'
echo "The image works."
