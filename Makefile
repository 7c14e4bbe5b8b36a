PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test
run: .venv/requirements.installed
	$(BIN)/python main.py $(ARGS)

test: .venv/requirements-dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m pytest --numprocesses 2 $(ARGS)

.venv/%.installed: %.txt requirements.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -r $<
	touch $@
