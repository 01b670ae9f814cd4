# A fleet on one machine: Temporal on PostgreSQL, its UI, ClickHouse and workers. See docs/operations.md.
# Put POSTGRES_PASSWORD and CLICKHOUSE_PASSWORD into .env, using only letters and digits.
# Put SLUICE_USER there too: the UID:GID of the owner of the jobs' folder, so that jobs can write to it.
name: sluice

x-sluice: &sluice
  build: .
  user: ${SLUICE_USER:-10001:10001}
  working_dir: /jobs
  environment:
    HOME: /tmp # The image has no home for that user.
    TEMPORAL_ADDRESS: temporal:7233
    SLUICE_STORE: /store
    SLUICE_CLICKHOUSE: http://sluice:${CLICKHOUSE_PASSWORD:?put it into .env}@clickhouse:8123/sluice
    SLUICE_WEBHOOK: ${SLUICE_WEBHOOK:-}
    SLUICE_PSEUDONYM_KEY: ${SLUICE_PSEUDONYM_KEY:-}
  volumes:
    - store:/store
    - ${SLUICE_JOBS:-./examples}:/jobs
  depends_on:
    temporal-namespace: {condition: service_completed_successfully}
    clickhouse: {condition: service_healthy}
    store-owner: {condition: service_completed_successfully}

x-probe: &probe
  interval: 5s
  timeout: 5s
  retries: 24

services:
  postgres:
    image: postgres:16.10
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal # It gets a database of the same name.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it into .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *probe
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]

  # Creates Temporal's tables, or brings them up to its version.
  temporal-schema:
    image: temporalio/admin-tools:1.31.0
    restart: "no"
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: temporal
      SQL_PASSWORD: ${POSTGRES_PASSWORD:?put it into .env}
    entrypoint: [/bin/sh, -ec]
    command:
      - |
        schemas=/etc/temporal/schema/postgresql/v12
        temporal-sql-tool --db temporal_visibility create
        for pair in temporal:temporal temporal_visibility:visibility; do
          temporal-sql-tool --db "$${pair%:*}" setup-schema -v 0.0
          temporal-sql-tool --db "$${pair%:*}" update-schema -d "$$schemas/$${pair#*:}/versioned"
        done
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${POSTGRES_PASSWORD:?put it into .env}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/sluice.yaml
    configs:
      - {source: temporal, target: /etc/temporal/sluice.yaml}
    ports:
      - 127.0.0.1:7233:7233
    healthcheck:
      <<: *probe
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    depends_on:
      temporal-schema: {condition: service_completed_successfully}

  temporal-namespace:
    image: temporalio/admin-tools:1.31.0
    restart: on-failure:10
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    entrypoint: [/bin/sh, -ec]
    command:
      - |
        temporal operator namespace describe --namespace default ||
          temporal operator namespace create --namespace default --retention 720h
    depends_on:
      temporal: {condition: service_healthy}

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
    ports:
      - 127.0.0.1:8233:8080
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/"]
    depends_on:
      temporal: {condition: service_healthy}

  clickhouse:
    image: clickhouse/clickhouse-server:26.8
    restart: unless-stopped
    environment:
      CLICKHOUSE_DB: sluice
      CLICKHOUSE_USER: sluice
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?put it into .env}
    ulimits:
      nofile: 262144
    volumes:
      - clickhouse:/var/lib/clickhouse
    ports:
      - 127.0.0.1:8123:8123
      - 127.0.0.1:9000:9000
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8123/ping"]

  # The store's files are private to one user.
  store-owner:
    build: .
    restart: "no"
    user: root
    entrypoint: [chown, -R, "${SLUICE_USER:-10001:10001}", /store]
    command: []
    volumes:
      - store:/store

  # docker compose up --detach --scale worker=4
  worker:
    <<: *sluice
    restart: unless-stopped
    stop_grace_period: 30s # The worker gives its steps 20 s.
    deploy:
      replicas: 2
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9464/healthz"]

  # docker compose run --rm sluice schedule list
  sluice:
    <<: *sluice
    profiles: [command]
    command: [--help]

configs:
  temporal:
    content: |
      frontend.enableServerVersionCheck: [{value: false}]

volumes:
  postgres:
  clickhouse:
  store:
