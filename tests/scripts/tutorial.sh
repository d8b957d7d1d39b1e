#!/usr/bin/env bash
# Usage: tutorial.sh PAGE
#
# Runs a page's sh blocks as they are written, in the current folder. Each line of a text block must
# be in the output of the sh block before it.
set -euo pipefail

kind='' script='' output='' checked=0
while IFS= read -r line; do
  if [[ -z $kind && $line == '```'* ]]; then
    kind=${line#'```'} script=''
  elif [[ $line == '```' ]]; then
    if [[ $kind == sh ]]; then
      output=$(bash -c "$script" 2>&1 </dev/null) || true
      printf '%s\n' "$output"
    fi
    kind=''
  elif [[ $kind == sh ]]; then
    script+=$line$'\n'
  elif [[ $kind == text ]]; then
    [[ $output == *"$line"* ]] || { echo "the page shows a line that did not come: $line"; exit 1; }
    checked=$((checked + 1))
  fi
done <"$1"
((checked > 0))
