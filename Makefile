PYTHON ?= python3
BIN := .venv/bin
FLOORS ?= .tools/floors
EXAMPLES := $(wildcard configs/*.yaml)

.PHONY: demo test docs snapshots test-slow test-spark test-floors lint lint-action sample verapdf simulation benchmark

# Exit 1 and 3 are verdicts, and their reports were written.
demo: .venv/.product
	@scripts/system-packages report
	@for config in $(EXAMPLES); do \
		$(BIN)/bias-audit run $$config; code=$$?; echo; \
		case $$code in 0|1|3) ;; *) exit $$code;; esac; \
	done

test: .venv/.dev
	@scripts/system-packages report tests
	$(BIN)/pytest -n auto

docs: .venv/.product
	$(BIN)/python scripts/tables.py

snapshots: .venv/.dev
	RENEW_SNAPSHOTS=1 $(BIN)/pytest -n auto tests/report/test_snapshots.py

test-slow: .venv/.dev .tools/axe.min.js
	@scripts/system-packages report tests browser
	$(BIN)/pytest -n auto -m "slow and not spark"

test-spark: .venv/.spark
	@scripts/system-packages spark
	$(BIN)/pytest -m spark

# The lowest version of each dependency, in an environment of its own. TESTS narrows the run.
test-floors: $(FLOORS)/.ready .tools/axe.min.js
	@scripts/system-packages report tests browser spark
	PATH="$(abspath $(FLOORS))/bin:$$PATH" pytest -m "" $(TESTS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lint-action: .venv/.product .tools/conda/bin/actionlint
	PATH="$(CURDIR)/.tools/conda/bin:$$PATH" scripts/lint-action

sample: .venv/.product
	@scripts/system-packages report pictures
	$(BIN)/bias-audit run configs/compas.yaml --exit-zero
	cp reports/compas/report.pdf reports/compas-sample.pdf
	pdftoppm -png -r 90 -singlefile reports/compas-sample.pdf docs/first-page

verapdf: demo .tools/conda/bin/verapdf
	PATH="$(CURDIR)/.tools/conda/bin:$$PATH" verapdf --flavour 3a --format text reports/*/report.pdf

simulation: .venv/.product
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.simulation

benchmark: .venv/.dev
	@scripts/system-packages report
	$(BIN)/python -m benchmarks.speed

.venv/.product: pyproject.toml
	@scripts/system-packages python
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.dev: .venv/.product
	$(BIN)/python -m pip install --quiet --editable ".[formats,postgres,sign]" --group dev
	@touch $@

.venv/.spark: .venv/.dev
	$(BIN)/python -m pip install --quiet --editable ".[spark]"
	@touch $@

$(FLOORS)/.ready: pyproject.toml
	@scripts/system-packages python
	$(PYTHON) -m venv $(FLOORS)
	$(PYTHON) scripts/floors.py > $(FLOORS)/pins.txt
	$(FLOORS)/bin/python -m pip install --quiet --upgrade "pip>=25.1"
	$(FLOORS)/bin/python -m pip install --quiet --constraint $(FLOORS)/pins.txt --editable ".[formats,postgres,sign,spark]" --group dev
	@touch $@

.tools/axe.min.js:
	@scripts/system-packages npm
	mkdir -p .tools
	cd .tools && tar -xzf "$$(npm pack --silent axe-core@4)" --strip-components 1 package/axe.min.js

.tools/conda/bin/verapdf .tools/conda/bin/actionlint &:
	@command -v micromamba >/dev/null || { echo "This needs micromamba: https://mamba.readthedocs.io"; exit 2; }
	micromamba create --yes --quiet --prefix "$(CURDIR)/.tools/conda" --channel conda-forge verapdf actionlint shellcheck
