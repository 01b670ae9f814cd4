export CGO_ENABLED := 0

.PHONY: build test lint cross clean

build:
	go build -o sluice .

test:
	go test -timeout 25m ./...

lint:
	go vet ./...
	golangci-lint run
	ruff check
	mypy
	go run go.temporal.io/sdk/contrib/tools/workflowcheck@v0.6.0 -config workflows/workflowcheck.yaml -test=false ./workflows

# Each target is a cold build of a few minutes.
cross:
	GOOS=linux GOARCH=arm64 go build -o dist/linux-arm64/ .
	GOOS=darwin GOARCH=arm64 go build -o dist/darwin-arm64/ .
	GOOS=windows GOARCH=amd64 go build -o dist/windows-amd64/ .

clean:
	rm -rf sluice dist
