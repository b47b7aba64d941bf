//! Tables that tell the cause of a fault from its error text.

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::words;

/// The first cause with a needle in the error wins. The last has none, and takes the rest.
pub(crate) struct Causes {
    pub all: &'static [Cause],
    finder: OnceLock<(AhoCorasick, Vec<usize>)>,
}

/// Its texts are templates, and replace the advice's where they are not empty.
pub(crate) struct Cause {
    pub name: &'static str,
    pub needles: &'static [&'static str],
    /// A few words for a title or a label.
    pub label: &'static str,
    pub why: &'static str,
    pub next_step: &'static str,
    pub command: &'static str,
}

pub(super) const CAUSE: Cause = Cause { name: "other", needles: &[], label: "", why: "", next_step: "", command: "" };

impl Causes {
    pub(super) const fn new(all: &'static [Cause]) -> Self {
        Self { all, finder: OnceLock::new() }
    }

    pub fn classify(&self, error: &str) -> &'static Cause {
        let (finder, owners) = self.finder.get_or_init(|| {
            let needles =
                self.all.iter().enumerate().flat_map(|(owner, cause)| cause.needles.iter().map(move |&it| (it, owner)));
            let (needles, owners): (Vec<_>, _) = needles.unzip();
            (AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).build(needles).expect("short needles"), owners)
        });
        let first =
            finder.find_overlapping_iter(words::head(error, 2048)).map(|hit| owners[hit.pattern().as_usize()]).min();
        &self.all[first.unwrap_or(self.all.len() - 1)]
    }

    pub fn named(&self, name: &str) -> &'static Cause {
        self.all.iter().find(|cause| cause.name == name).unwrap_or(&self.all[self.all.len() - 1])
    }
}

/// The end of Go's `current time A is after B`: `after B` or `before B`.
pub(super) fn validity(error: &str) -> &str {
    let Some((_, times)) = error.split_once("current time ") else { return "" };
    let verdict = times.split_once(" is ").map_or("", |(_, verdict)| verdict);
    let end = verdict.find(|char: char| !char.is_ascii_alphanumeric() && !" -:+".contains(char));
    words::head(&verdict[..end.unwrap_or(verdict.len())], "before 2026-01-01T00:00:00+00:00".len()).trim_end()
}

/// What [`validity`] captured, as the end of a sentence about a certificate.
pub(crate) fn explain_validity(validity: &str) -> String {
    let mut words = validity.split(' ');
    match (words.next(), words.next().map(|date| date.replace('T', " ").replace('Z', " UTC"))) {
        (Some("after"), Some(date)) => format!("expired on {date}"),
        (Some("before"), Some(date)) => format!(
            "is not valid until {date}, which the server takes to be in the future. That points to a wrong clock, on \
             this node or on the machine that issued it"
        ),
        _ => "has expired or is not yet valid".into(),
    }
}
