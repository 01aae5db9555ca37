# shellcheck shell=bash
# The names of the official images, which stand only in the Dockerfile and docker-compose.yml.

# default_image VARIABLE: `default_image REDIS_IMAGE` prints redis:VERSION.
default_image() {
  local top
  top=$(dirname "${BASH_SOURCE[0]}")/../..
  sed -nE "s/^ARG $1=(.*)/\1/p; s/.*\{$1:-(.*)\}.*/\1/p" "$top/Dockerfile" "$top/docker-compose.yml"
}
