PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
SOURCES := Cargo.toml Cargo.lock $(shell find src -name '*.rs')
# A build for a processor that lacks AVX-512 leaves that code out, which is quicker.
THIS_CPU := $(if $(shell grep -sL avx512f /proc/cpuinfo),--no-default-features)
MATURIN := VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin
DEVELOP := $(MATURIN) develop --release $(THIS_CPU)
QUICK_BUILD := --no-default-features --config profile.release.package.nube.opt-level=0
LOWER_LEVELS := import nube; print(*nube.show_config(as_dict=True)["simd_available"][:-1])
# These take hundreds of steps with kernels that other tests check, so the widest level is enough.
LONG_LOOPS := --skip neither_threads_nor_pauses --skip a_brisk_map --skip lanczos --skip chebyshev \
	--skip no_list_is_empty --skip planted_groups --skip a_descent

.PHONY: demo test test-rust test-python test-long test-cross quality lint wheel optimised-wheel
.PHONY: docs bench grid scaling

demo: $(VENV)/.demo
	$(BIN)/nube explore examples/penguins.csv --truth species --out results/

test: test-rust test-python

# The kernels are too slow to test without optimisation. The examples are not, which spares a build.
test-rust: $(VENV)/.nube
	cargo test --release --doc $(QUICK_BUILD)
	cargo run --release --example cluster $(QUICK_BUILD)
	cargo test --release --lib $(THIS_CPU)
	set -e; levels=$$($(BIN)/python -c '$(LOWER_LEVELS)'); for level in $$levels; do \
		NUBE_SIMD=$$level cargo test --release --lib $(THIS_CPU) -- $(LONG_LOOPS); done

test-python: $(VENV)/.nube
	$(BIN)/python -m pytest -q

# The property tests alone, on many more cases and with new draws.
test-long: $(VENV)/.nube
	PROPTEST_CASES=5000 PROPTEST_RNG_SEED=$$$$ cargo test --release --lib $(THIS_CPU) properties
	$(BIN)/python -m pytest -q tests/properties --hypothesis-profile long

# `make quality DATA=FOLDER` adds the public sets in FOLDER/sipu and FOLDER/mssc.
quality: $(VENV)/.nube
	$(BIN)/python -m benches.quality $(if $(DATA),--data $(DATA)) $(CHECKS)

test-cross:
	.ci/cross lint
	.ci/cross test

lint: $(VENV)/.lint
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN))/python cargo clippy --all-targets --all-features -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYRIGHT_PYTHON_IGNORE_WARNINGS=1 $(BIN)/pyright --pythonpath $(BIN)/python
	PYTHONPATH=python $(BIN)/lint-imports --no-cache

# The pages link to files outside docs/, so the whole checkout is the source.
docs: $(VENV)/.nube $(VENV)/.docs
	rm -rf build/site
	$(BIN)/sphinx-build -q --fail-on-warning --fresh-env -c docs -d build/doctrees . build/site
	@echo "The manual is build/site/index.html"

# The wheel is built from the sdist, which proves both. zig links against an old glibc.
# `make wheel ARCH=aarch64` builds for Arm on x86-64 Linux.
wheel: $(VENV)/.maturin
	rm -rf dist
	$(BIN)/pip install -q ziglang
	PATH="$(abspath $(BIN)):$$PATH" $(if $(ARCH),.ci/cross run) \
		maturin build --release --sdist --strip --out dist \
		$(if $(ARCH),--target $(ARCH)-unknown-linux-gnu) \
		$(if $(filter Linux,$(shell uname)),--zig --compatibility manylinux2014)

# Packs the extension that .venv has, for .ci/run to install elsewhere. Nothing is compiled again.
optimised-wheel: $(VENV)/.nube
	rm -rf target/optimised
	$(MATURIN) build --release $(THIS_CPU) --out target/optimised

bench: $(VENV)/.bench $(if $(RACES),,grid)
	$(BIN)/python -m benches.races $(RACES)

grid: $(VENV)/.bench
	$(BIN)/python -m benches.grid $(GRID)

# The build with the trace goes to a folder of its own.
scaling: $(VENV)/.bench
	rm -rf target/scaling
	$(BIN)/maturin build --release --features python,scaling --out target/scaling
	$(BIN)/pip install -q --no-deps --target target/scaling target/scaling/*.whl
	PYTHONPATH=target/scaling $(BIN)/python -m benches.scaling $(JOBS)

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

$(VENV)/.docs: $(VENV)/.maturin
	$(BIN)/pip install -q --group docs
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
