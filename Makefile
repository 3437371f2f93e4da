GOLANGCI_LINT_VERSION := v2.12.2
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/starfold
GOLANGCI_LINT ?= $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

.PHONY: build test test-long lint

build:
	go build -o bin/ ./cmd/...

test:
	go test ./...

test-long:
	go test . -timeout 0 -run 'TestAggregatesEqualRecomputation' -seeds 500

lint: $(GOLANGCI_LINT)
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet ./...
	$(GOLANGCI_LINT) run ./...

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
