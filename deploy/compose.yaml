# Control and one engine, so that a restart of control stops no redirect. See docs/containers.md.
name: carom

services:
  control:
    image: ${CAROM_IMAGE:-localhost/carom:0.1.0}
    command: [control]
    environment:
      CAROM_API_KEY: ${CAROM_API_KEY:?set it to a long random text, which becomes the first admin's API key}
      CAROM_PUBLIC_URL: ${CAROM_PUBLIC_URL:-http://localhost:8080}
    ports: ["127.0.0.1:8081:8081"]
    volumes: ["control:/data"]
    # A server takes up to 10 seconds to stop, which is when Docker would kill it.
    stop_grace_period: 15s
    restart: unless-stopped

  engine:
    image: ${CAROM_IMAGE:-localhost/carom:0.1.0}
    command: [engine]
    environment:
      CAROM_API_KEY: ${ENGINE_API_KEY:-${CAROM_API_KEY}}
      CAROM_CONTROL: http://control:8081
      CAROM_ADMIN: ":8082"
    ports: ["8080:8080", "127.0.0.1:8082:8082"]
    volumes: ["engine:/data"]
    # This has the engine stop first, so that it can hand its last clicks over.
    depends_on: [control]
    stop_grace_period: 15s
    restart: unless-stopped

volumes:
  control:
  engine:
