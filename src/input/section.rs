//! The banners that divide a dump: `minikube logs`, `kubectl cluster-info dump`, and `tail` of several files.

use crate::record::component::{ANOTHER, Component};

#[derive(Default)]
pub(super) struct Section {
    pub component: Component,
    pub label: String,
}

impl Section {
    /// The section that this line opens.
    pub fn opened_by(line: &str) -> Option<Self> {
        let line = line.strip_prefix("* ").unwrap_or(line);
        if !line.starts_with("==") {
            return None;
        }
        let or_other = |component| if component == Component::Unnamed { Component::Other(ANOTHER) } else { component };
        if let Some(title) = line.strip_prefix("==== START logs for container ") {
            let (container, pod) = title.strip_suffix(" ====")?.split_once(" of pod ")?;
            return Some(Self {
                component: or_other(Component::named(container)),
                label: pod.rsplit('/').next()?.into(),
            });
        }
        if line.starts_with("==== END logs for container ") {
            return Some(Self::default());
        }
        let title = line.strip_prefix("==> ")?.strip_suffix(" <==")?;
        Some(match title.strip_suffix(']').and_then(|it| it.split_once(" [")) {
            Some((container, id)) => {
                Self { component: or_other(Component::named(container)), label: id.trim_matches('"').into() }
            }
            None if ["Last Start", "describe nodes", "Audit", "container status", "dmesg", "Docker", "CRI-O"]
                .contains(&title) =>
            {
                Self { component: Component::Other(ANOTHER), label: String::new() }
            }
            // `tail` names a file, and a file's name is no evidence.
            None if title.contains(['/', '.']) => Self::default(),
            None => Self { component: Component::named(title), label: String::new() },
        })
    }
}
