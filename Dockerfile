# The base needs Go and CA roots. Give your own mirror's with --build-arg GO_IMAGE=...
ARG GO_IMAGE=docker.io/library/golang:1.26

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -ldflags "-s -w -X main.version=$VERSION" -o weir ./cmd/weir
RUN mkdir -p /skeleton/weir && cp "$(go env GOROOT)/lib/time/zoneinfo.zip" /zoneinfo.zip

FROM scratch
ARG VERSION=dev
LABEL org.opencontainers.image.title=weir org.opencontainers.image.version=$VERSION
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# Rules may name time zones.
COPY --from=build /zoneinfo.zip /usr/share/
ENV ZONEINFO=/usr/share/zoneinfo.zip
# A new volume mounted here takes this owner. weir writes nowhere else, so the root can be read-only.
COPY --from=build --chown=65532:65532 /skeleton/ /var/lib/
COPY --from=build /src/weir /usr/local/bin/weir
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/weir"]
CMD ["serve"]
