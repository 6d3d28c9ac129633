PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
UV := .uv/bin/uv
# Without bytecode, each process takes a second longer to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test lint lint-python lint-javascript lexicon-cache programs lock

install: .venv/installed

demo: install
	@exec $(BIN)/clinreview demo --port $(PORT)

# Three pytest workers keep two cores busy, because tests often wait for a server.
test:
	$(MAKE) -j 2 programs .venv/dev-installed
	$(MAKE) -j 2 lint lexicon-cache
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

lint: lint-python lint-javascript

lint-python: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

lint-javascript: node_modules/.package-lock.json
	npm run --silent lint

# Otherwise every pytest worker would wait while one compiles the built-in lexicon.
lexicon-cache: .venv/dev-installed
	$(BIN)/python -c 'from nlp_engine.lexical import Lexicon; Lexicon.builtin()'

# Chromium, PostgreSQL, Redis, Node.js and Compose: installed on Debian, and named elsewhere.
programs:
	$(PYTHON) -m tests.support.programs

# Pin today's versions of all that pyproject.toml allows.
lock: $(UV)
	$(UV) pip compile -q --upgrade --universal --python-version $$(cat .python-version) --all-extras --no-header --no-annotate pyproject.toml -o constraints.txt

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install -q uv

# uv finds the Python that .python-version names, or fetches it.
.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv -q --clear .venv

.venv/installed: pyproject.toml constraints.txt .venv/pyvenv.cfg | $(UV)
	$(UV) pip install -q -p .venv -c constraints.txt --compile-bytecode -e .
	$(BIN)/python -m compileall -q annotations clinreview lexicon nlp_engine
	@touch $@

# No bytecode is compiled in advance, because the tests import only a small fraction of the installed modules.
.venv/dev-installed: pyproject.toml constraints.txt .venv/pyvenv.cfg | $(UV)
	$(UV) pip install -q -p .venv -c constraints.txt -e '.[dev,transformer]'
	@touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
