name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade tests build a released commit
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
          check-latest: true
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: .ci/run
