PYTHON ?= python3
BIN := .venv/bin
# Exports are also tested as under ROS 2 Humble, if the machine has its Python.
OLD_PYTHON ?= $(firstword $(wildcard $(HOME)/.pyenv/versions/3.10*/bin/python /usr/bin/python3.10))

.PHONY: demo test

demo: .venv/.demo
	$(BIN)/subgoal train maze-point --steps 50000 --extras

test: .venv/.test $(if $(OLD_PYTHON),.venv/.humble)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/mkdocs build --quiet
	PYTHONDONTWRITEBYTECODE= PJRT_NPROC=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.humble: | $(BIN)/python
	$(OLD_PYTHON) -m venv .venv/humble
	.venv/humble/bin/python -m pip install -q --disable-pip-version-check numpy==1.21.6 onnxruntime==1.16.3
	touch $@

.venv/.demo: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q --no-compile -c constraints.txt -e ".[all,dev]"
	touch $@
