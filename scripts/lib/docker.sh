# shellcheck shell=bash
# The services as containers. Sourced by scripts/services, which sets `dir`. The images are those of docker-compose.yml.
: "${dir:?}"

rabbitmq_image=${RABBITMQ_IMAGE:-$(default_image RABBITMQ_IMAGE)}
redis_image=${REDIS_IMAGE:-$(default_image REDIS_IMAGE)}
postgres_image=${POSTGRES_IMAGE:-$(default_image POSTGRES_IMAGE)}

docker_pull() {
  local image
  docker info >/dev/null 2>&1 || return 1
  for image in "$rabbitmq_image" "$redis_image" "$postgres_image"; do
    docker image inspect "$image" >/dev/null 2>&1 || docker pull -q "$image" >&2 || return 1
  done
}

container() { echo "shinchaku-test-$1-$(setting "$1-port")"; }

docker_running() { [[ $(docker inspect -f '{{.State.Running}}' "$(container "$1")" 2>/dev/null) == true ]]; }

docker_log() { cat "$dir/$1.log" && docker logs "$(container "$1")" 2>&1; }

# docker_launch SERVICE PORT ARGUMENT…: starts its container again, or else makes it.
docker_launch() {
  docker start "$(container "$1")" 2>/dev/null ||
    docker run -d --name "$(container "$1")" --hostname "$1" -p "127.0.0.1:$(setting "$1-port"):$2" "${@:3}"
}

docker_start_rabbitmq() {
  echo 'load_definitions = /etc/rabbitmq/definitions.json' >"$dir/rabbitmq/test.conf"
  chmod 644 "$dir/rabbitmq/test.conf"
  docker_launch rabbitmq 5672 -v "$dir/rabbitmq/definitions.json:/etc/rabbitmq/definitions.json:ro" \
    -v "$dir/rabbitmq/test.conf:/etc/rabbitmq/conf.d/50-test.conf:ro" "$rabbitmq_image"
}

docker_start_redis() {
  docker_launch redis 6379 "$redis_image" redis-server --save '' --requirepass "$(setting password)"
}

docker_start_postgres() {
  docker_launch postgres 5432 -e POSTGRES_USER=shinchaku -e "POSTGRES_PASSWORD=$(setting password)" \
    "$postgres_image" postgres -N 400
}

docker_postgres_ready() { docker exec "$(container postgres)" pg_isready -q -h 127.0.0.1 -U shinchaku; }

docker_kill() { ! docker_running "$1" || docker kill "$(container "$1")" >/dev/null; }

docker_stop() {
  local service
  for service; do docker rm -f -v "$(container "$service")" >/dev/null 2>&1 || true; done
}
