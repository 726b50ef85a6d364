# Required: the image that you have pushed, with its tag.
image: ""
imagePullSecrets: []
# Required: what short URLs start with, such as https://go.example.org.
publicUrl: ""
# A volume that all servers see at /files, for settings that name a file. For example: {configMap: {name: lists}}.
files: {}

apiKeys:
  # Required: the name of a Secret that has the two entries below.
  secret: ""
  # It becomes the first admin's API key.
  admin: admin
  # What engines present. Once control runs, make an API key with the role `engine`, and name its entry here.
  engine: admin

control:
  # Settings as in carom.toml, such as `acme: [go.example.org]`. They become variables, so a misspelt one is ignored.
  settings: {}
  # The name of a Secret whose entries become variables, such as CAROM_STORE.
  variablesSecret: ""
  storage: 10Gi
  storageClass: ""
  resources:
    requests: {cpu: 250m, memory: 512Mi}

engine:
  replicas: 2
  # Another image than control's, so that control can be upgraded first.
  image: ""
  settings: {}
  # Serves port 443 too, with the certificates that control obtains.
  tls: false
  # Serves HTTP/3 on that port, which needs a balancer that passes UDP on.
  http3: false
  # How long a stopping engine goes on accepting, so that the balancer can notice.
  drainDelaySeconds: 10
  # Under this profile the engine uses epoll. `Unconfined` allows io_uring.
  seccompProfile: {type: RuntimeDefault}
  service:
    type: LoadBalancer
    annotations: {}
  # An engine runs one reactor for each CPU of its limit.
  resources:
    requests: {cpu: "1", memory: 512Mi}
    limits: {cpu: "1"}
