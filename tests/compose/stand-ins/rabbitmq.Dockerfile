# The user, folders and volume of the official rabbitmq image. The server itself reads the RABBITMQ_ variables.
ARG SERVERS
FROM ${SERVERS}
RUN useradd --system --uid 999 --user-group --home-dir /var/lib/rabbitmq rabbitmq \
 && install -d -o rabbitmq -g rabbitmq -m 1777 /var/lib/rabbitmq /var/log/rabbitmq /etc/rabbitmq /etc/rabbitmq/conf.d \
 && sed -i 's,^SYS_PREFIX=.*,SYS_PREFIX=,' /opt/servers/lib/rabbitmq/sbin/rabbitmq-defaults \
 && printf 'loopback_users.guest = false\nlog.console = true\n' >/etc/rabbitmq/conf.d/10-defaults.conf
ENV PATH=/opt/servers/lib/rabbitmq/sbin:$PATH HOME=/var/lib/rabbitmq LANG=C.UTF-8
VOLUME /var/lib/rabbitmq
EXPOSE 5672
CMD ["rabbitmq-server"]
