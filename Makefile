PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: book test browse lint bench gpu-check checker

book: .venv/installed
	$(BIN)/nlikit book

# Two processes with a thread each are quicker than one with two. A notebook's cells must stay together.
test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --nbval --numprocesses 2 --dist loadfile

browse: book
	$(BIN)/pytest tests/browser

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python benchmarks/run.py $(ARGS)

# The default checker: about an hour on one core. Chapter 10 must be recorded again afterwards.
checker: .venv/installed
	$(BIN)/nlikit train MoritzLaurer/deberta-v3-base-zeroshot-v2.0@8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8 \
		--train ragtruth/dev vitaminc --dev ragtruth/dev wice/dev --limit 1500 \
		--adapter --frozen-layers 8 --epochs 1 --batch 16 --checks 1 --out src/nlikit/models/default --overwrite

gpu-check: .venv/installed
	$(BIN)/python -c 'import sys, torch; sys.exit(not torch.cuda.is_available() and "PyTorch sees no GPU.")'
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 8 tests/gpu
	$(BIN)/python benchmarks/gpu.py BERT-base --rounds 1

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "nlikit needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
