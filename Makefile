PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
SOURCES := Cargo.toml Cargo.lock $(shell find src -name '*.rs')

.PHONY: demo test lint wheel bench

demo: $(VENV)/.nube
	$(BIN)/nube explore examples/penguins.csv --truth species --out results/

# The kernels are too slow to test without optimisation.
test: $(VENV)/.nube
	cargo test --release
	NUBE_SIMD=scalar cargo test --release --lib
	$(BIN)/python -m pytest -q

lint: $(VENV)/.tools
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN))/python cargo clippy --all-targets --all-features -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=python $(BIN)/lint-imports --no-cache

# The wheel is built from the sdist, which proves both. zig links against an old glibc.
wheel: $(VENV)/.tools
	rm -rf dist
	$(BIN)/pip install -q ziglang
	PATH="$(abspath $(BIN)):$$PATH" maturin build --release --sdist --strip --out dist \
		$(if $(filter Linux,$(shell uname)),--zig --compatibility manylinux2014)

bench: $(VENV)/.nube
	$(BIN)/pip install -q --group bench
	$(BIN)/python -m benches.races $(RACES)

$(VENV)/.tools: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q "pip>=25.1"
	$(BIN)/pip install -q maturin --group test --group lint
	touch $@

$(VENV)/.nube: $(VENV)/.tools $(SOURCES)
	VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --extras cli,dask,onnx
	touch $@
