//! Which kind of container this process runs in, and what advice fits there.

use std::path::Path;

/// What has started the container that this process runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ContainerEngine {
    Kubernetes,
    Podman,
    Docker,
}

impl ContainerEngine {
    /// Returns the engine, by the sign that each leaves, or `None` outside a container.
    pub fn detect() -> Option<Self> {
        if std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() {
            Some(Self::Kubernetes)
        } else if Path::new("/run/.containerenv").exists() {
            Some(Self::Podman)
        } else if Path::new("/.dockerenv").exists() {
            Some(Self::Docker)
        } else {
            None
        }
    }

    /// Says how to let bubblewrap make its namespaces.
    pub fn namespace_advice(self) -> &'static str {
        match self {
            Self::Kubernetes => {
                "This pod does not allow the namespaces that it needs. A hub's pod runs no desktops: name a pool as the \
                 machine. A worker's pod needs a second container for its desktop, or a user namespace. The Helm chart \
                 sets up both, as docs/guides/kubernetes.md says"
            }
            Self::Podman => {
                "It needs user namespaces and its own /proc. Start the container with --security-opt seccomp=unconfined \
                 --security-opt apparmor=unconfined --security-opt 'unmask=/proc/*'"
            }
            Self::Docker => {
                "It needs user namespaces and its own /proc. In a container, allow them with --security-opt \
                 seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
            }
        }
    }
}
