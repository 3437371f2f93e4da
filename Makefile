GOLANGCI_LINT_VERSION := v2.12.2
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/starfold
GOLANGCI_LINT ?= $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
STARFOLD_MYSQL_HOME ?= $(TOOLS)/mysql-8.4
export STARFOLD_MYSQL_HOME

.PHONY: build test test-long lint mysql

build:
	go build -o bin/ ./cmd/...

test: mysql
	go test ./...

test-long: mysql
	go test . -timeout 0 -run 'TestAggregatesEqualRecomputation' -seeds 500
	go test . -timeout 0 -run 'TestAnswersEqualMySQL' -queries 100000 -v

# Without MySQL the other tests still run, so a failure here is only reported.
mysql:
	@test -x "$(STARFOLD_MYSQL_HOME)/bin/mysqld" || { \
		conda=$$(command -v micromamba || command -v mamba || command -v conda) && \
		"$$conda" create --yes --quiet --prefix "$(STARFOLD_MYSQL_HOME)" --override-channels --channel conda-forge mysql-server=8.4; \
	} || echo "SKIP: the tests against MySQL 8.4, which could not be installed with micromamba, mamba or conda (under CI=true they fail)"

lint: $(GOLANGCI_LINT)
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet ./...
	$(GOLANGCI_LINT) run ./...

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
