RECIPE ?= recipes/sample.yaml
PYTHON ?= python3
EXTRAS ?=
ARGS ?=

BIN := .venv/bin
comma := ,
# One marker for each installed extra, so that asking for fewer installs nothing.
SETUP := .venv/.base $(addprefix .venv/.extra-,$(subst $(comma), ,$(EXTRAS)))
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help setup collect curate label train evaluate release review publish \
	test test-floors lint docs bench reproduce clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "  make %-10s %s\n", $$1, $$2}' Makefile
	@echo "RECIPE=recipes/NAME.yaml picks a dataset, EXTRAS=neural,dask installs extras,"
	@echo "and ARGS passes options, as in: make release ARGS=--replace"

setup: $(SETUP) ## Create .venv; the other targets do so when needed
collect: ## Read the sources into records
curate: ## Clean, locate, identify language, redact, dedupe and validate
label: ## Merge votes and split
train: ## Fit the baselines and the recipe's models
evaluate: ## Score the models and audit their fairness
release: ## Write the version's files and card
review: $(SETUP) ## Open the review app
	@$(BIN)/mavuno review "$(RECIPE)" --serve $(ARGS)
publish: ## Upload the release to the Hugging Face Hub

collect curate label train evaluate release publish: $(SETUP)
	@$(BIN)/mavuno $@ "$(RECIPE)" $(ARGS)

test: $(SETUP) .venv/.extra-dev ## Run the tests
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

test-floors: .venv-floors/.base ## Run the tests on the oldest libraries that pyproject.toml allows
	.venv-floors/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

docs: $(SETUP) .venv/.extra-docs ## Write the two references, and build the manual into build/site
	$(BIN)/python -m scripts.recipe_reference
	$(BIN)/python -m scripts.python_reference
	$(BIN)/mkdocs build --strict --quiet

lint: $(SETUP) .venv/.extra-dev ## Check style, types and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(SETUP) .venv/.extra-dev .venv-peers/.base ## Time curation beside its peers; needs the reference data
	$(BIN)/python -m benchmarks.curation $(ARGS)

reproduce: $(SETUP) ## Print the papers' tables beside ours; needs the reference data
	@$(BIN)/python -m benchmarks.reproduce $(ARGS)

clean: ## Delete the cache in work/; the vault and releases stay
	rm -rf work

.venv/.base: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Mavuno needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")'
	@echo "Setting up .venv; the first time takes a few minutes."
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(INSTALL) .
	@touch $@

.venv/.extra-%: .venv/.base
	@echo "Installing the $* extra."
	@$(INSTALL) ".[$*]"
	@touch $@

.venv-floors/.base: pyproject.toml
	$(PYTHON) -m venv --clear .venv-floors
	grep -oE '"[]a-z0-9.[-]+>=[0-9.]+' pyproject.toml | sed 's/"//; s/\[.*]//; s/>=/==/' > .venv-floors/floors.txt
	.venv-floors/bin/python -m pip install --quiet --constraint .venv-floors/floors.txt \
		--editable ".[dev$(if $(EXTRAS),$(comma)$(EXTRAS))]"
	@touch $@

.venv-peers/.base: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	@touch $@
