FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/doric ./cmd/doric && mkdir /out/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/doric /doric
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
VOLUME /data
EXPOSE 8040 9030 8070
# Listening beyond loopback needs a password: pass -e DORIC_ROOT_PASSWORD the first time.
ENTRYPOINT ["/doric"]
CMD ["serve", "--data", "/data", "--set", "bind_address=0.0.0.0"]
