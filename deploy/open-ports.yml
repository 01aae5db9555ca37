# Opens RabbitMQ and Redis to fetchers on other machines (see fetcher.yml). The database stays closed.
#
#   echo "RABBITMQ_PASSWORD=$(openssl rand -hex 16)" >>.env
#   echo "REDIS_PASSWORD=$(openssl rand -hex 16)" >>.env
#   echo "COMPOSE_FILE=docker-compose.yml:deploy/open-ports.yml" >>.env
#   docker compose up -d
#
# The passwords go into URLs, so keep to letters and digits. These ports have no TLS, and jobs carry the headers and
# credentials of sources: set CLUSTER_ADDRESS to this machine's address on a private network or VPN, or set it to
# 127.0.0.1 behind a TLS proxy and give the fetchers amqps:// and rediss:// URLs.
services:
  rabbitmq:
    environment:
      # Compose stops at this line unless the password is set.
      OWN_PASSWORD: ${RABBITMQ_PASSWORD:?set it in .env before RabbitMQ is opened to the network}
    ports: ["${CLUSTER_ADDRESS:-0.0.0.0}:${RABBITMQ_PORT:-5672}:5672"]

  redis:
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env before Redis is opened to the network}
    ports: ["${CLUSTER_ADDRESS:-0.0.0.0}:${REDIS_PORT:-6379}:6379"]
