PYTHON ?= python3
BIN := .venv/bin
RUN := PYTHONPATH=tests:benchmarks $(BIN)/python
READY := .venv/ready
WORKERS ?= 4

.PHONY: help demo cluster cluster-down test test-slow test-engines lint bench image dist generate lock

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 14

demo: $(READY) ## Watch a job be OOM-killed and recover, on a throwaway cluster
	@$(RUN) -m support.demo

cluster: $(READY) ## Leave a cluster and the operator running
	@$(RUN) -m support.playground up

cluster-down: $(READY) ## Stop them
	@$(RUN) -m support.playground down

test: $(READY) ## Run the tests
	$(BIN)/pytest -n $(WORKERS) --dist worksteal

test-slow: $(READY) ## Long faults, the oldest Kubernetes, cgroup v2
	$(BIN)/pytest -n 3 --dist loadfile -m "slow and not emulated"
	MAJ_TEST_KUBERNETES=1.30.3 $(BIN)/pytest -n $(WORKERS) --dist worksteal -m "main_case and not slow"
	MAJ_TEST_KUBERNETES=1.30.3 $(BIN)/pytest -m slow tests/e2e/test_no_harm.py
	$(BIN)/pytest -m emulated

test-engines: $(READY) ## Real Airflow, Toil, Dagster, Snakemake and Spark under a policy
	$(BIN)/pytest -m engines tests/engines

lint: $(READY) ## ruff, mypy and the import contracts
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY) ## Measure us beside the Job controller
	$(RUN) -m speed $(ONLY)

image: $(READY) ## Write dist/image.tar
	$(RUN) -m support.image

dist: $(READY) ## Write a release into dist/: make dist IMAGE=registry.example.com/name URL=https://example.com/files
	$(RUN) -m support.dist $(if $(TAG),--tag="$(TAG)") $(if $(IMAGE),--image="$(IMAGE)") $(if $(URL),--url="$(URL)")

generate: $(READY) ## Write the CRDs and the API reference from the models
	$(RUN) -m support.generate

lock: $(READY) ## Pin the dependencies anew
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o operator/requirements.txt
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate --extra dev -c operator/requirements.txt pyproject.toml -o tests/requirements.txt
	for each in tests/engines/requirements/*.in; do \
		$(BIN)/uv pip compile -q --python-version 3.12 --python-platform x86_64-manylinux_2_34 --no-header --no-annotate $$each -o $${each%.in}.txt || exit; \
	done

$(READY): pyproject.toml tests/requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: try make PYTHON=python3.12")'
	@echo "Installing into .venv ..."
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	@$(BIN)/uv pip install --quiet --python $(BIN)/python -r tests/requirements.txt
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	@touch $@
