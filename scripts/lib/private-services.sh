# shellcheck shell=bash
# Starts the three services for as long as the calling script runs, and exports where they are.
start_private_services() {
  SHINCHAKU_SERVICES_DIR=$(mktemp -d /tmp/shinchaku-test.XXXXXX)
  export SHINCHAKU_SERVICES_DIR
  trap 'scripts/services stop; rm -rf "$SHINCHAKU_SERVICES_DIR"' EXIT
  trap 'exit 130' INT TERM
  variables=$(scripts/services start)
  eval "$variables"
}
