//! The parts of a bundle: sections under the banners of a dump, and files where the kubelet keeps a container's log.

use crate::{
    model::{Component, Tag, clock::Alignment},
    syntax::banner::Banner,
};

#[derive(Clone, Default, PartialEq)]
pub(super) struct FileSection {
    pub tag: Tag,
    pub label: String,
    pub was_mixed: bool,
    pub node: String,
    pub alignment: Option<Alignment>,
}

const ANOTHER: Tag = Tag::Of(Component::Another);

impl FileSection {
    fn new(tag: Tag, label: &str) -> Self {
        Self { tag, label: label.into(), ..Self::default() }
    }

    /// The section that this line opens, in `minikube logs`, `kubectl cluster-info dump`, or `tail` of several files.
    pub fn opened_by(line: &str) -> Option<Self> {
        let line = line.strip_prefix("* ").unwrap_or(line);
        if !line.starts_with("==") {
            return None;
        }
        if let Some(title) = line.strip_prefix("==== START logs for container ") {
            let (container, pod) = title.strip_suffix(" ====")?.split_once(" of pod ")?;
            return Some(Self::new(of_container(container), pod.rsplit('/').next()?));
        }
        if line.starts_with("==== END logs for container ") {
            return Some(Self::default());
        }
        let title = line.strip_prefix("==> ")?.strip_suffix(" <==")?;
        if let Some(Banner { name, label, is_mixed, node, alignment }) = Banner::parse(title) {
            return Some(Self {
                was_mixed: is_mixed,
                node: node.into(),
                alignment,
                ..Self::new(of_container(name), label)
            });
        }
        Some(match title {
            "Last Start" => Self::new(Tag::Of(Component::Minikube), ""),
            "dmesg" => Self::new(Tag::Of(Component::Kernel), ""),
            // minikube's `kernel` is the output of `uptime` and `uname`.
            "describe nodes" | "Audit" | "container status" | "kernel" | "Docker" | "CRI-O" => Self::new(ANOTHER, ""),
            // `tail` names a file, and a file's name is no evidence.
            _ if title.contains(['/', '.']) => Self::default(),
            _ => Self::new(Tag::named(title), ""),
        })
    }

    /// Of a file at `NAMESPACE_POD_UID/CONTAINER/N.log` or `POD_NAMESPACE_CONTAINER-ID.log`. The kubelet chose those.
    pub fn of_path(path: &str) -> Option<Self> {
        let is_id = |id: &str| id.len() >= 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
        let mut folders = path.rsplit(['/', '\\']);
        let (stem, _) = folders.next()?.split_once(".log")?;
        let (namespace, pod, container) = if stem.parse::<u32>().is_ok() {
            let container = folders.next()?;
            let [namespace, pod, _] = three_parts(folders.next()?).filter(|parts| is_id(parts[2]))?;
            (namespace, pod, container)
        } else {
            let [pod, namespace, rest] = three_parts(stem)?;
            (namespace, pod, rest.rsplit_once('-').filter(|(_, id)| is_id(id))?.0)
        };
        // Applications run an etcd of their own, and a hosted control plane has any namespace.
        let is_system = namespace == "kube-system" || namespace.starts_with("openshift-");
        let component = container.parse().ok().filter(|&component| is_system || component == Component::Apiserver);
        Some(Self::new(component.map_or(ANOTHER, Tag::Of), pod))
    }
}

fn of_container(name: &str) -> Tag {
    match name.parse().map_or_else(|_| Tag::named(name), Tag::Of) {
        Tag::Unnamed => ANOTHER,
        tag => tag,
    }
}

fn three_parts(name: &str) -> Option<[&str; 3]> {
    name.split('_').collect::<Vec<_>>().try_into().ok()
}
