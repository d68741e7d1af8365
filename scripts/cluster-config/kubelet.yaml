apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509:
    clientCAFile: "@STATE@/pki/ca.crt"
authorization:
  mode: AlwaysAllow
clusterDNS: ["@NODE_ADDRESS@"]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: /var/lib/flex
cgroupDriver: cgroupfs
cgroupRoot: /node

# The machine is not the cluster's own. So the kubelet changes none of its settings, and puts up with any state of it.
protectKernelDefaults: true
enforceNodeAllocatable: []
maxOpenFiles: @OPEN_FILES@
oomScoreAdj: 0
failCgroupV1: false
failSwapOn: false
evictionHard:
  memory.available: 1Mi
imageGCHighThresholdPercent: 100
