FROM golang:1.26.8-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN --mount=type=cache,target=/root/.cache/go-build CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /sluice .

# Alpine brings the certificate authorities, and wget for the health check.
FROM alpine:3.22
RUN adduser -D -u 10001 sluice && install -d -o sluice -g sluice -m 700 /store
COPY --from=build /sluice /usr/local/bin/sluice
USER sluice
WORKDIR /home/sluice
ENTRYPOINT ["sluice"]
CMD ["worker", "--listen", ":9464"]
