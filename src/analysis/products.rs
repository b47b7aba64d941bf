//! What an API group's name says: built in, aggregated, or which product's.

/// An exact list. Many CRD groups end in `.k8s.io` too.
pub(crate) fn is_built_in(group: &str) -> bool {
    matches!(group, "" | "apps" | "batch" | "autoscaling" | "policy" | "extensions")
        || group.strip_suffix(".k8s.io").is_some_and(|name| {
            matches!(
                name,
                "admissionregistration"
                    | "apiextensions"
                    | "apiregistration"
                    | "authentication"
                    | "authorization"
                    | "certificates"
                    | "coordination"
                    | "discovery"
                    | "events"
                    | "flowcontrol.apiserver"
                    | "networking"
                    | "node"
                    | "rbac.authorization"
                    | "scheduling"
                    | "storage"
                    | "auditregistration"
                    | "settings"
                    | "internal.apiserver"
                    | "resource"
                    | "storagemigration"
                    | "lifecycle"
                    | "admission"
                    | "apidiscovery"
                    | "imagepolicy"
            )
        })
}

/// Groups that are known to be served through an APIService.
pub(crate) fn is_aggregated(group: &str) -> bool {
    matches!(
        group,
        "metrics.k8s.io"
            | "custom.metrics.k8s.io"
            | "external.metrics.k8s.io"
            | "projectcalico.org"
            | "packages.operators.coreos.com"
            | "subresources.kubevirt.io"
            | "upload.cdi.kubevirt.io"
            | "data.packaging.carvel.dev"
    ) || group.strip_suffix(".openshift.io").is_some_and(|name| {
        matches!(name, "apps" | "build" | "image" | "oauth" | "project" | "route" | "template" | "user")
    })
}

/// The product that a group belongs to. The longest domain wins, and `*.` takes its subdomains too.
pub(crate) fn of(group: &str) -> Option<&'static str> {
    let mut domains = std::iter::successors(Some(group), |domain| domain.split_once('.').map(|(_, parent)| parent));
    domains.find_map(|domain| {
        let fits =
            |known: &str| known.strip_prefix("*.").map_or(known == group && domain == group, |known| known == domain);
        PRODUCTS.iter().find(|(_, domains)| domains.iter().any(|known| fits(known))).map(|product| product.0)
    })
}

const PRODUCTS: &[(&str, &[&str])] = &[
    ("Gateway API", &["gateway.networking.k8s.io", "gateway.networking.x-k8s.io"]),
    ("Envoy Gateway", &["gateway.envoyproxy.io"]),
    ("CSI snapshots", &["snapshot.storage.k8s.io"]),
    ("CSI group snapshots", &["groupsnapshot.storage.k8s.io"]),
    ("Vertical Pod Autoscaler", &["autoscaling.k8s.io"]),
    ("Network Policy API", &["policy.networking.k8s.io"]),
    ("Cluster API", &["*.cluster.x-k8s.io"]),
    ("Kueue", &["kueue.x-k8s.io"]),
    ("JobSet", &["jobset.x-k8s.io"]),
    ("Secrets Store CSI", &["secrets-store.csi.x-k8s.io"]),
    ("Node Feature Discovery", &["nfd.k8s-sigs.io"]),
    ("Cilium", &["cilium.io"]),
    ("Calico", &["crd.projectcalico.org", "projectcalico.org"]),
    ("Tigera operator", &["operator.tigera.io"]),
    ("Antrea", &["crd.antrea.io"]),
    ("Multus", &["k8s.cni.cncf.io"]),
    ("MetalLB", &["metallb.io"]),
    ("OVN-Kubernetes", &["k8s.ovn.org"]),
    ("Kube-OVN", &["kubeovn.io"]),
    ("Istio", &["*.istio.io"]),
    ("Linkerd", &["*.linkerd.io"]),
    ("Traefik", &["traefik.io", "traefik.containo.us"]),
    ("Contour", &["projectcontour.io"]),
    ("Kong", &["configuration.konghq.com"]),
    ("NGINX Ingress (F5)", &["k8s.nginx.org"]),
    ("ExternalDNS", &["externaldns.k8s.io"]),
    ("cert-manager", &["*.cert-manager.io"]),
    ("External Secrets", &["*.external-secrets.io"]),
    ("Sealed Secrets", &["bitnami.com"]),
    ("Vault Secrets Operator", &["secrets.hashicorp.com"]),
    ("Carvel secretgen", &["secretgen.carvel.dev", "secretgen.k14s.io"]),
    ("Kyverno", &["*.kyverno.io"]),
    ("OPA Gatekeeper", &["*.gatekeeper.sh"]),
    ("Policy reports", &["wgpolicyk8s.io"]),
    ("Trivy Operator", &["aquasecurity.github.io"]),
    ("Prometheus Operator", &["monitoring.coreos.com"]),
    ("OpenTelemetry Operator", &["opentelemetry.io"]),
    ("Grafana Operator", &["grafana.integreatly.org"]),
    ("VictoriaMetrics", &["operator.victoriametrics.com"]),
    ("Jaeger", &["jaegertracing.io"]),
    ("Elastic (ECK)", &["*.k8s.elastic.co"]),
    ("Argo", &["argoproj.io"]),
    ("Flux", &["*.toolkit.fluxcd.io"]),
    ("Tekton", &["*.tekton.dev"]),
    ("Knative", &["*.knative.dev"]),
    ("KEDA", &["*.keda.sh"]),
    ("Karpenter", &["karpenter.sh", "karpenter.k8s.aws"]),
    ("Crossplane", &["*.crossplane.io"]),
    ("Operator Lifecycle Manager", &["operators.coreos.com", "packages.operators.coreos.com"]),
    ("Velero", &["velero.io"]),
    ("Rook Ceph", &["ceph.rook.io"]),
    ("Object bucket claims", &["objectbucket.io"]),
    ("Longhorn", &["longhorn.io"]),
    ("OpenEBS", &["*.openebs.io"]),
    ("KubeVirt", &["*.kubevirt.io"]),
    ("Metal3", &["metal3.io"]),
    ("CloudNativePG", &["postgresql.cnpg.io"]),
    ("Zalando Postgres", &["acid.zalan.do"]),
    ("Percona XtraDB Cluster", &["pxc.percona.com"]),
    ("RabbitMQ operators", &["rabbitmq.com"]),
    ("Strimzi", &["*.strimzi.io"]),
    ("Keycloak", &["k8s.keycloak.org"]),
    ("k3s / RKE2", &["helm.cattle.io", "k3s.cattle.io"]),
    ("Rancher", &["*.cattle.io"]),
    ("NVIDIA GPU Operator", &["nvidia.com"]),
    ("AWS Load Balancer Controller", &["elbv2.k8s.aws"]),
    ("Kubeflow", &["kubeflow.org"]),
    ("KubeRay", &["ray.io"]),
];

#[cfg(test)]
mod tests {
    #[test]
    fn the_longest_domain_wins() {
        let groups = [
            "helm.cattle.io",
            "fleet.cattle.io",
            "cert-manager.io",
            "acme.cert-manager.io",
            "x.cilium.io",
            "notistio.io",
        ];
        assert_eq!(
            groups.map(super::of),
            [Some("k3s / RKE2"), Some("Rancher"), Some("cert-manager"), Some("cert-manager"), None, None]
        );
    }
}
