#!/bin/sh
# Plain HTTP. Needs DECIDE_URL, an agent's DECIDE_TOKEN, curl and python3.
set -eu

call() { curl -sS --fail-with-body -H "Authorization: Bearer $DECIDE_TOKEN" "$@"; }
field() { python3 -c 'import json, sys; print(json.load(sys.stdin)[sys.argv[1]])' "$1"; }

id=$(call "$DECIDE_URL/v1/decisions" -H "Idempotency-Key: region-$$" \
  -d '{"question": "Which region?", "options": ["Europe", "America"]}' | field id)

until [ "$(call "$DECIDE_URL/v1/decisions/$id?wait=25" | field status)" != pending ]; do :; done
call "$DECIDE_URL/v1/decisions/$id" | field answer
