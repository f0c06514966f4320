#!/bin/sh
set -e
for test in tests/*.sh; do
	sh "$test" || { echo "FAIL $test"; exit 1; }
done
