export CGO_ENABLED := 0

PYTHON ?= python3
VENV ?= python/.venv

.PHONY: build test test-go test-python python-package python-keys lint cross clean

build:
	go build -o sluice .

test: test-go test-python

test-go:
	go test -timeout 25m ./...

test-python: python-package
	$(VENV)/bin/pytest python

# The tests run on the wheel that users would get.
python-package: $(VENV)/installed
	$(VENV)/bin/pip install --quiet --no-deps --no-build-isolation ./python

python-keys: python-package
	$(VENV)/bin/python python/generate_keys.py

$(VENV)/installed: python/pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet './python[test]'
	touch $@

lint: $(VENV)/installed
	go vet ./...
	golangci-lint run
	ruff check
	mypy --python-executable $(VENV)/bin/python
	go run go.temporal.io/sdk/contrib/tools/workflowcheck@v0.6.0 -config workflows/workflowcheck.yaml -test=false ./workflows

# Each target is a cold build of a few minutes.
cross:
	GOOS=linux GOARCH=arm64 go build -o dist/linux-arm64/ .
	GOOS=darwin GOARCH=arm64 go build -o dist/darwin-arm64/ .
	GOOS=windows GOARCH=amd64 go build -o dist/windows-amd64/ .

clean:
	rm -rf sluice dist $(VENV)
