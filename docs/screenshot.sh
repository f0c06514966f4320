#!/bin/sh
# Makes docs/session.png from a real run of `muster demo`. It needs the DejaVu Sans Mono font.
set -e
cd "$(dirname "$0")/.."
exec go run ./internal/testkit/screenshot -cols 124 -rows 34 \
	'wait:FINISHED 4' 'wait:That works' \
	'type:\x02\"' 'type:PS1=\"$ \"; clear; git --no-pager diff --color -U1\r' 'wait:count passed' \
	'type:\x02o' 'wait:to take over' save:docs/session.png
