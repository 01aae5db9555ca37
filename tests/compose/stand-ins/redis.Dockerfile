# The user and volume of the official redis image.
ARG SERVERS
FROM ${SERVERS}
RUN useradd --system --uid 999 --user-group redis && install -d -o redis -g redis /data
WORKDIR /data
VOLUME /data
EXPOSE 6379
CMD ["redis-server"]
