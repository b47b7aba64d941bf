//! What gives a platform away: the signs of `platforms/signs.toml`, and the form of an export.

use std::sync::LazyLock;

use super::catalogue::{SIGNS, SUFFIXES};
use crate::{literals::Literals, model::Platform, text};

/// Units and the fields of an export stand on every line, and paths are printed at the start.
const SEARCHED_BYTES: usize = 32 << 10;

/// A platform that some text shows. Of two, the lesser is the surer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sign(usize);

impl Sign {
    pub fn of(platform: Platform) -> Option<Self> {
        SIGNS.iter().position(|(known, _)| *known == platform).map(Self)
    }

    /// The surest in the beginning of a file, or in a message.
    pub fn in_text(text: &str) -> Option<Self> {
        static FINDER: LazyLock<(Literals, Vec<Sign>)> = LazyLock::new(|| {
            let each =
                SIGNS.iter().enumerate().flat_map(|(at, (_, signs))| signs.iter().map(move |it| (*it, Sign(at))));
            let (needles, signs): (Vec<_>, _) = each.unzip();
            (Literals::new(needles), signs)
        });
        let (finder, signs) = &*FINDER;
        let text = text::head(text, SEARCHED_BYTES);
        let by_form = Self::of(Platform::Talos).filter(|_| text.lines().take(5).any(is_from_talosctl));
        let by_banner = Self::of(Platform::Minikube).filter(|_| has_minikubes_banner(text));
        finder.first_given(text).map(|needle| signs[needle]).into_iter().chain(by_form).chain(by_banner).min()
    }

    pub fn platform(self) -> Platform {
        SIGNS[self.0].0
    }
}

pub(crate) fn of_version(version: &str) -> Option<Platform> {
    SUFFIXES
        .iter()
        .find(|(_, suffixes)| suffixes.iter().any(|suffix| version.contains(suffix)))
        .map(|(platform, _)| *platform)
}

/// It names a container or nothing. That of a shared log names a pod, a host or a file, or has remarks.
fn has_minikubes_banner(text: &str) -> bool {
    text.split("==> kube-apiserver").skip(1).any(|rest| {
        let id = rest.split_once("<==").map_or(rest, |(label, _)| label).trim_matches([' ', '[', ']', '"']);
        id.is_empty() || id.len() >= 12 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

/// `talosctl logs -k` puts the node's address before the runtime's own prefix.
fn is_from_talosctl(line: &str) -> bool {
    let Some((node, rest)) = text::head(line, 120).split_once(": ") else { return false };
    node.parse::<std::net::IpAddr>().is_ok() && rest.contains(" stderr F ")
}
