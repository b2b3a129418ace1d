PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install

.PHONY: run test test-in-browser test-outside-browser lint wheel-check browser

# Streamlit's options go in ARGS: make run ARGS="--server.port 8600"
run: .venv/installed
	$(BIN)/python -m backend serve $(ARGS)

# Two parts run at a time, on a thread each. For some tests alone, call pytest itself.
test: .venv/installed-for-tests browser
	OMP_NUM_THREADS=1 $(MAKE) -j2 --no-print-directory test-in-browser test-outside-browser wheel-check

test-in-browser:
	$(BIN)/python -m pytest -q tests/browser

test-outside-browser:
	$(BIN)/python -m pytest -q --ignore tests/browser

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel-check: .venv/installed-for-tests browser
	$(BIN)/python -m pytest -q -m wheel tests/browser/test_wheel.py

# The system's Chromium if there is one, else Debian's where we may install it, else Playwright's.
browser: .venv/installed-for-tests
	@command -v chromium >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && [ -f /etc/debian_version ] && apt-get update -qq \
		&& apt-get install -y -qq chromium fonts-dejavu-core >/dev/null && command -v chromium; } \
	|| $(BIN)/playwright install chromium

.venv/installed: requirements.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) -r requirements.txt
	touch $@

.venv/installed-for-tests: .venv/installed pyproject.toml
	$(INSTALL) --editable '.[test]'
	touch $@
