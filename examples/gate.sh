#!/bin/sh
# A shell script: a safe default for a choice, and a person's yes for what cannot be undone.
set -eu

format=$(decide ask --question "Which report format?" --options CSV,JSON \
  --default CSV --kind configuration)

if decide confirm "Overwrite last month's $format report?" --timeout 1h; then
  echo "Going ahead with $format"
else
  echo "Leaving it alone"
fi
