# docker compose up --build      the service at 127.0.0.1:8000, the view at 127.0.0.1:8050
# docker compose run --rm load   a load test through the proxy
name: thzbeam

x-confined: &confined
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # It rotates; the default driver fills the disk.

x-client: &client
  <<: *confined
  build: .
  environment:
    THZBEAM_API_KEY: # Passed on if it is set.
  healthcheck:
    disable: true # The image's check is the service's.
  depends_on:
    service:
      condition: service_healthy
    proxy:
      condition: service_healthy

services:
  service:
    <<: *confined
    build: .
    command: [serve]
    environment:
      THZBEAM_API_KEY: # Passed on if it is set.
      THZBEAM_WORKERS: ${THZBEAM_WORKERS:-1}
      THZBEAM_JSON_LOGS: ${THZBEAM_JSON_LOGS:-false}
    deploy:
      replicas: ${THZBEAM_REPLICAS:-2}
    restart: unless-stopped
    stop_grace_period: 15s

  proxy:
    <<: *confined
    image: nginxinc/nginx-unprivileged:1.28-alpine
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8000/health/ready"]
      interval: 3s
      timeout: 3s
      start_period: 15s
    depends_on:
      service:
        condition: service_healthy
    restart: unless-stopped

  emulator:
    <<: *client
    command: [emulate, walker, --url, "http://proxy:8000", --loop]

  view:
    <<: *client
    command: [view, --host, 0.0.0.0, --port, "8050", --url, "http://proxy:8000"]
    ports:
      - 127.0.0.1:8050:8050

  load:
    <<: *client
    profiles: [load]
    build:
      context: .
      args:
        EXTRAS: "[load]"
    command:
      - load
      - --url=http://proxy:8000
      - --rate=${LOAD_RATE:-200}
      - --duration-s=${LOAD_DURATION_S:-60}
