# `make help` lists the targets. Tools are installed on first use, under .cache/.

VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
# The slowest come first, so that the others run beside them.
PACKAGES  ?= ./props ./cmd/ffcheck ./...
LIBRARIES ?= onnxruntime@1.24-float64 neat-python@0.92 neat-python@2.0.0
FUZZTIME  ?= 10s
# ARGS are extra flags for the target's program, as in `make run ARGS="--seed 7"`.

# The correct evaluators that compute in a short format.
SHORT       := ^(b?float16|tf32|q[0-9])|int8$$
TOOLS       := .cache/tools
VENV        := .cache/venv
GOTESTSUM   := $(TOOLS)/gotest.tools/gotestsum@v1.13.0/gotestsum
STATICCHECK := $(TOOLS)/honnef.co/go/tools/cmd/staticcheck@v0.8.2/staticcheck
ACTIONLINT  := $(TOOLS)/github.com/rhysd/actionlint/cmd/actionlint@v1.7.12/actionlint
# One more than the cores, since the tests of hangs mostly wait. `make lint` runs vet.
JOBS        := $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
TEST        := $(GOTESTSUM) --format-hide-empty-pkg --jsonfile .cache/test.json -- -p $(JOBS) -vet=off

.PHONY: run build help test test-race test-v3 test-arm64 test-install test-python test-libraries fuzz fuzz-compare power power-quick power-unseen power-slow power-known power-slips \
	soak soak-short soak-gradients speed speed-engine speed-gradients scale scoreboard bench bench-trust bench-twice models dist lint lint-go lint-python lint-js lint-c lint-rust lint-workflows venv clean

run: build ## Check the built-in evaluator
	bin/ffcheck check $(ARGS)

build: ## Build bin/ffcheck
	go build -o bin/ ./cmd/ffcheck

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-15s %s\n", $$1, $$2 }' Makefile

test: $(GOTESTSUM) ## Run the tests and replay the fuzz corpus; list what was skipped, and why
	$(TEST) $(ARGS) $(PACKAGES)

test-race: $(GOTESTSUM) ## The tests under the race detector
	$(TEST) -race -timeout 60m $(ARGS) $(PACKAGES)

test-v3: $(GOTESTSUM) ## The tests with fused multiply-adds on amd64
	GOAMD64=v3 $(TEST) $(ARGS) $(PACKAGES)

test-arm64: $(GOTESTSUM) ## The tests on arm64, under qemu-user
	GOARCH=arm64 .ci/with-qemu $(TEST) -timeout 120m $(ARGS) $(PACKAGES)

test-install: ## Install from a clone of HEAD, and use the packages from another module
	.ci/test-install

test-python: ## pip install the project into a fresh environment, check onnxruntime with it, and test the module
	.ci/test-python

test-libraries: $(LIBRARIES:%=known-%) ## Check onnxruntime and neat-python against their known failures

known-%: build
	adapters/thirdparty/run known $* $(ARGS)

fuzz: ## Run each fuzz target for FUZZTIME
	.ci/fuzz $(FUZZTIME) $(PACKAGES)

power: ## Measure what a default run finds in the fault catalogue, on 20 seeds
	go run ./internal/testbed/cmd/power -table reports/power.md $(ARGS)

power-quick: ## The same on one seed, as CI runs it
	go run ./internal/testbed/cmd/power -quick $(ARGS)

power-unseen: ## The same on the blind faults that the generators were not tuned on, on 5 seeds
	go run ./internal/testbed/cmd/power -unseen -faults 'unseen-[34]' -seeds 5 -table reports/power-unseen.md $(ARGS)

power-slow: ## Those in float32 and float64 again, at 50 ms a load, in a minute each
	go run ./internal/testbed/cmd/power -unseen -faults unseen-3 -seeds 1 -jobs 40 -load-time 50ms -duration 60s $(ARGS)

power-known: ## Measure what a known failure excuses, over all pairs of faults
	go run ./internal/testbed/cmd/power -known '.*' -seeds 2 -table reports/power-known.md $(ARGS)

power-slips: ## Measure what a default run finds under narrow declarations
	go run ./internal/testbed/cmd/slips -table reports/power-slips.md $(ARGS)

fuzz-compare: ## Count the executions that fuzzing and plain generation take for some hidden faults
	fuzz/compare.sh $(ARGS)

soak: ## Look for false alarms in 100 million outputs of correct evaluators
	go run ./internal/testbed/cmd/soak -evaluators '$(SHORT)|^gradient-' -others $(ARGS)

soak-short: ## The same in narrow floats, fixed point and int8, whose intervals are wider
	go run ./internal/testbed/cmd/soak -evaluators '$(SHORT)' -inconclusive 0.25 $(ARGS)

soak-gradients: ## The same in 100 million numbers of gradients
	go run ./internal/testbed/cmd/soak -evaluators '^gradient-' -run gradient -inconclusive 0.05 $(ARGS)

speed: build venv ## Compare cases per second with a hand-written test, and time default checks
	go run ./internal/testbed/cmd/speed -python $(VENV)/bin/python $(ARGS)

speed-engine: build venv ## Time a default check of onnxruntime, beside the first release's
	internal/testbed/cmd/speed/engine.sh bin/ffcheck $(VENV)/bin/python $(ARGS)

speed-gradients: ## Time default checks of real libraries, with gradients and without
	internal/testbed/cmd/speed/gradients.sh $(or $(ARGS),2 pytorch@float32 gomlx@float32 tfjs@cpu tfjs@wasm)

scale: ## Time validating and evaluating very large networks
	go run ./internal/testbed/cmd/scale $(ARGS)

scoreboard: ## Check every third-party evaluator, and write the scoreboard
	go run ./internal/testbed/cmd/scoreboard $(ARGS)

bench: ## Time the built-in and third-party evaluators, and write reports/benchmark/
	bench/publish $(ARGS)

bench-trust: ## Measure how far the timings can be trusted
	go test ./adapters/gonum -run '^$$' -bench AgainstBLAS
	go run ./internal/testbed/cmd/benchtrust $(ARGS)

bench-twice: venv ## Measure whether a harness that does its work twice is flagged on every workload
	go run ./internal/testbed/cmd/benchtrust -python $(VENV)/bin/python

models: ## Train and export models, and measure their intervals and verify
	internal/testbed/cmd/models/run

dist: ## Build the release archives and wheels in dist/
	.ci/dist $(VERSION) $(PLATFORMS)

lint: lint-go lint-python lint-js lint-c lint-rust lint-workflows ## Run every linter and type checker

lint-go: $(STATICCHECK)
	STATICCHECK="$(CURDIR)/$(STATICCHECK)" .ci/lint go

lint-python: venv
	PATH="$(CURDIR)/$(VENV)/bin:$$PATH" .ci/lint python

lint-js: .ci/node_modules/.package-lock.json
	.ci/lint js

lint-c:
	.ci/lint c

lint-rust:
	.ci/lint rust

lint-workflows: $(ACTIONLINT)
	$(ACTIONLINT) .github/workflows/*.yml docs/*.yml

venv: $(VENV)/installed

$(VENV)/installed: .ci/requirements.txt adapters/thirdparty/onnxruntime/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-compile -r .ci/requirements.txt
	touch $@

.ci/node_modules/.package-lock.json: .ci/package-lock.json
	npm ci --prefix .ci --silent

# A Go tool lies in a folder that is named for its package and version.
$(TOOLS)/%:
	GOBIN="$(CURDIR)/$(@D)" go install $(*D)

clean: ## Remove what the other targets made
	rm -rf bin dist .cache .ci/node_modules
