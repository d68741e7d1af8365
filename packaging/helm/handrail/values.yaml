# docs/guides/kubernetes.md explains these settings.

image:
  # Where you have pushed the image. The hub and every pool use it, unless a pool names its own.
  repository: ""
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The name of a Secret of your own, with the key admin-token and a key pool-NAME for each pool. Each holds at least 32
# random characters. Without it, the chart makes them, and keeps them across upgrades.
existingSecret: ""

tls:
  # The name of a Secret of your own, with tls.crt, tls.key and ca.crt, as cert-manager makes. The certificate must be
  # valid for RELEASE-hub.NAMESPACE.svc. Without it, the chart makes an authority and a certificate for ten years.
  existingSecret: ""

hub:
  # Further names under which clients reach the hub, such as that of a load balancer.
  hosts: []
  serviceType: ClusterIP
  storage:
    size: 5Gi
    # By default, the cluster's default class.
    className: ""
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }
  # The hub's config.toml, as text. Its [policy] holds on every worker. To lift a limit, give its key another value:
  # leaving the key out, as a rollback may, keeps the limit.
  config: ""
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

# The pools, by name. Each takes from poolDefaults whatever it does not set, so `office: {}` is a whole pool.
# A pool that is null, or has nothing after its colon, is left out.
pools:
  default: {}

poolDefaults:
  # How many workers, unless autoscaling is enabled.
  replicas: 2
  # The whole name of an image with other applications. By default, the image above.
  image: ""
  # How long a worker that is to end may wait for its sessions to finish. Those that take longer are lost.
  drainSeconds: 3600
  # The container of a desktop. A desktop's files are in memory, and count towards its limit.
  desktop:
    resources:
      requests: { cpu: 250m, memory: 1Gi }
      limits: { cpu: "2", memory: 2Gi }
    # The size of each of its writable folders.
    diskSize: 1Gi
  # The container of Handrail itself.
  resources:
    requests: { cpu: 50m, memory: 64Mi }
    limits: { memory: 512Mi }
  # Runs many desktops in one container, under bubblewrap. It needs user namespaces, and does not pass `restricted`.
  packed:
    enabled: false
    desktops: 8
    # The container of Handrail and all of its desktops.
    resources:
      requests: { cpu: "1", memory: 4Gi }
      limits: { cpu: "4", memory: 12Gi }
    # The caps on each desktop.
    memoryMegabytes: 1400
    diskMegabytes: 700
    seccompProfile: { type: Unconfined }
  # Lines for the [isolated] table of a worker's config.toml, such as: width = 1920
  isolatedConfig: ""
  # Further volumes, and where the desktop finds them. Each must be mounted with readOnly, in a folder of /mnt/data or /opt.
  volumes: []
  volumeMounts: []
  # Rules of a NetworkPolicy for what its pods may reach, besides the hub and the cluster's DNS.
  egress: []
  # It needs an adapter that serves the hub's handrail_pool_desktops as an external metric.
  autoscaling:
    enabled: false
    minReplicas: 1
    maxReplicas: 20
    # How many percent of the pool's desktops should be busy or waited for. The rest are kept free.
    targetPercent: 75
    scaleDownAfterSeconds: 300
  runtimeClassName: ""
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

networkPolicy:
  enabled: true
  # Who may reach the hub besides its workers, as the `from` list of a NetworkPolicy. By default anyone, with a token.
  clients: []
  # Where the cluster's DNS is, as the `to` list of a NetworkPolicy.
  dns:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: kube-system }
