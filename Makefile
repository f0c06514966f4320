# See docs/testing.md.

LINT_VERSION := v2.15.0
LINT         := .tools/bin/golangci-lint
AGENTS       := .tools/agents
PINS         := internal/testkit/clis/package.json internal/testkit/clis/package-lock.json

PKG      ?= ./...
FUZZTIME ?= 30s
# The race detector needs a C compiler, and Go turns cgo off where there is none.
RACE     ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

# -count=1: Go's test cache cannot see that a program built by a test has changed.
GOTEST := MUSTER_TEST_STRICT=1 go test -count=1

.PHONY: build agents test soak bench fuzz lint

build:
	CGO_ENABLED=0 go build -o bin/muster ./cmd/muster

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

bench: agents
	$(GOTEST) -p 1 -run '^$$' -bench . -benchmem -timeout 1h $(PKG)

# go test fuzzes one target at a time.
fuzz:
	@set -e; for pkg in $$(go list $(PKG)); do \
		for target in $$(cat $$(go list -f '{{.Dir}}' $$pkg)/*_test.go 2>/dev/null | sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p'); do \
			echo "$$pkg $$target"; \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $$pkg; \
		done; \
	done

lint: $(LINT)-$(LINT_VERSION)
	$(LINT) run --build-tags soak $(PKG)

$(LINT)-$(LINT_VERSION):
	GOBIN="$(CURDIR)/.tools/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	touch $@
