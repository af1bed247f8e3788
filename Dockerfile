FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
ARG VERSION=0.0.0-dev
RUN go build -trimpath -ldflags "-s -w -X github.com/duckgate/duckgate/internal/cli.release=${VERSION}" -o /duckgate ./cmd/duckgate

# DuckDB needs glibc and libstdc++. The image also has root certificates, /tmp and a home for its user.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /duckgate /usr/local/bin/duckgate
COPY LICENSE /usr/share/doc/duckgate/
USER 65532:65532
ENV HOME=/home/nonroot
WORKDIR /data
ENTRYPOINT ["/usr/local/bin/duckgate"]
