# kubeadm only makes the cluster's certificates, and the files that hold them for each program.
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.0
certificatesDir: "@STATE@/pki"
encryptionAlgorithm: ECDSA-P256
networking:
  serviceSubnet: "@SERVICE_RANGE@"
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
nodeRegistration:
  name: node
  criSocket: unix:///run/containerd/containerd.sock
localAPIEndpoint:
  advertiseAddress: "@NODE_ADDRESS@"
