# One image with all five programs. By itself it runs everything in one process; docker-compose.yml runs the workers.
ARG RUST_IMAGE=rust:1.95-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${RUST_IMAGE} AS build
WORKDIR /src
COPY . .
# `dev` builds sooner and runs slower.
ARG CARGO_PROFILE=release
RUN cargo build --profile "$CARGO_PROFILE" --locked --bins \
 && mkdir /programs \
 && cd "target/$(echo "$CARGO_PROFILE" | sed 's/^dev$/debug/')" \
 && cp shinchaku shinchaku-broker shinchaku-fetcher shinchaku-parser shinchaku-updater /programs \
 && rm -rf /src/target

FROM ${RUNTIME_IMAGE}
# `true` adds the browser that --render needs.
ARG WITH_CHROMIUM=false
RUN if [ "$WITH_CHROMIUM" = true ]; then \
      apt-get update && apt-get install --yes --no-install-recommends chromium && rm -rf /var/lib/apt/lists/*; \
    fi
RUN useradd --uid 10001 --home-dir /var/lib/shinchaku --shell /usr/sbin/nologin shinchaku \
 && install -d -o shinchaku -g shinchaku -m 700 /var/lib/shinchaku
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /programs/ /usr/local/bin/
USER 10001
WORKDIR /var/lib/shinchaku
ENV SHINCHAKU_DATA_DIR=/var/lib/shinchaku SHINCHAKU_LISTEN=0.0.0.0:7180
EXPOSE 7180
CMD ["shinchaku", "serve"]
