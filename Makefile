PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
SOURCES := Cargo.toml Cargo.lock $(shell find src -name '*.rs')
DEVELOP := VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release

.PHONY: demo test lint wheel bench grid

demo: $(VENV)/.demo
	$(BIN)/nube explore examples/penguins.csv --truth species --out results/

# The kernels are too slow to test without optimisation.
test: $(VENV)/.nube
	cargo test --release
	NUBE_SIMD=avx2 cargo test --release --lib
	NUBE_SIMD=scalar cargo test --release --lib
	$(BIN)/python -m pytest -q

lint: $(VENV)/.lint
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN))/python cargo clippy --all-targets --all-features -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYRIGHT_PYTHON_IGNORE_WARNINGS=1 $(BIN)/pyright --pythonpath $(BIN)/python
	PYTHONPATH=python $(BIN)/lint-imports --no-cache

# The wheel is built from the sdist, which proves both. zig links against an old glibc.
wheel: $(VENV)/.maturin
	rm -rf dist
	$(BIN)/pip install -q ziglang
	PATH="$(abspath $(BIN)):$$PATH" maturin build --release --sdist --strip --out dist \
		$(if $(filter Linux,$(shell uname)),--zig --compatibility manylinux2014)

bench: $(VENV)/.bench $(if $(RACES),,grid)
	$(BIN)/python -m benches.races $(RACES)

grid: $(VENV)/.bench
	$(BIN)/python -m benches.grid $(GRID)

# Each target installs only what it needs. pip reads dependency groups from 25.1 on.
$(VENV)/.maturin: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q "pip>=25.1" "maturin>=1.9,<2"
	touch $@

$(VENV)/.test: $(VENV)/.maturin
	$(BIN)/pip install -q --group test
	touch $@

# mypy reads NumPy's types, which come with the test group.
$(VENV)/.lint: $(VENV)/.test
	$(BIN)/pip install -q --group lint
	touch $@

$(VENV)/.bench: $(VENV)/.nube
	$(BIN)/pip install -q --group bench
	touch $@

$(VENV)/.demo: $(VENV)/.maturin $(SOURCES)
	$(DEVELOP) --extras cli
	touch $@

$(VENV)/.nube: $(VENV)/.test $(SOURCES)
	$(DEVELOP) --extras cli,dask,onnx
	touch $@ $(VENV)/.demo
