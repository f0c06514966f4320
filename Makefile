# See docs/testing.md.

LINT_VERSION := v2.15.0
LINT         := .tools/bin/golangci-lint
VULN_VERSION := v1.10.0
AGENTS       := .tools/agents
PINS         := internal/testkit/clis/package.json internal/testkit/clis/package-lock.json

PKG      ?= ./...
FUZZTIME ?= 30s
PREFIX   ?= $(HOME)/.local
DIST     ?= dist
# Flags for bench and bench-wide; FLAGS=-h lists them.
FLAGS    ?=
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# The race detector needs a C compiler, and Go turns cgo off where there is none.
RACE     ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

# -count=1: Go's test cache cannot see that a program built by a test has changed.
GOTEST := MUSTER_TEST_STRICT=1 go test -count=1

VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --always --abbrev=12 --dirty)
STAMP    = -X main.stampedVersion=$(VERSION) -X main.stampedCommit=$(shell git rev-parse HEAD)

.PHONY: build install dist docs agents test soak bench bench-wide bench-go fuzz lint vuln

build:
	CGO_ENABLED=0 go build -ldflags '$(STAMP)' -o bin/muster ./cmd/muster

# install(1) replaces the file, so a running server keeps the one that it has.
install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin" "$(DESTDIR)$(PREFIX)/share/man/man1"
	install -m 755 bin/muster "$(DESTDIR)$(PREFIX)/bin/muster"
	bin/muster manual --man >"$(DESTDIR)$(PREFIX)/share/man/man1/muster.1"

dist:
	rm -f "$(DIST)"/muster_*.tar.gz
	go run ./internal/setup/release -out "$(DIST)" -platforms '$(PLATFORMS)' -version '$(VERSION)' -ldflags '$(STAMP)' -time $$(git log -1 --format=%ct)

docs: build
	bin/muster manual >docs/commands.md

agents: $(AGENTS)/installed

$(AGENTS)/installed: $(PINS)
	mkdir -p $(AGENTS)
	cp $(PINS) $(AGENTS)
	cd $(AGENTS) && npm ci --no-audit --no-fund --loglevel=error
	touch $@

# Modules are fetched first because some tests build programs with no network.
test: agents
	go mod download
	$(GOTEST) $(RACE) -timeout 30m $(PKG)

soak: agents
	$(GOTEST) -tags soak -run Soak -timeout 2h -v $(PKG)

bench:
	@CGO_ENABLED=0 go run ./bench/peers $(FLAGS)

bench-wide:
	@CGO_ENABLED=0 go run ./bench/wide $(FLAGS)

bench-go: agents
	$(GOTEST) -p 1 -run '^$$' -bench . -benchmem -timeout 1h $(PKG)

# go test fuzzes one target at a time.
fuzz:
	@set -e; for pkg in $$(go list $(PKG)); do \
		for target in $$(cat $$(go list -f '{{.Dir}}' $$pkg)/*_test.go 2>/dev/null | sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p'); do \
			echo "$$pkg $$target"; \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x $$pkg; \
		done; \
	done

lint: $(LINT)-$(LINT_VERSION)
	$(LINT) run --build-tags soak $(PKG)

# It needs the Go vulnerability database: VULNDB may name a mirror, or a file:// copy.
vuln:
	go run golang.org/x/vuln/cmd/govulncheck@$(VULN_VERSION) $(if $(VULNDB),-db $(VULNDB)) $(PKG)

$(LINT)-$(LINT_VERSION):
	GOBIN="$(CURDIR)/.tools/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	touch $@
