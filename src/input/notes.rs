//! What was unwrapped, repaired, set aside or not understood, and what to say when nothing was left.

use std::collections::BTreeMap;

use crate::{
    Refusal,
    record::component::{ANOTHER, AUDIT},
    refusal::HOW_TO_GET,
    words,
};

#[derive(Clone, Copy)]
pub(crate) enum Note {
    Gzip,
    Members,
    JsonRows,
    CsvRows,
    Logfmt,
    Reversed,
    Prefix,
    Partial,
    Repaired,
    Wrapped,
    Split,
    Shared,
    OtherSections,
    OtherText,
    CutLine,
}

/// In the order of [`Note`]: the words before the count, its noun, and the words after it.
const SENTENCES: [(&str, &str, &str); 15] = [
    ("Unpacked", "gzip file", ""),
    ("Looked through", "archive member", " for the apiserver's log"),
    ("Took the log out of", "JSON row", ""),
    ("Took the log out of", "CSV row", ""),
    ("Took the log out of", "logfmt line", ""),
    ("Reversed", "row", " that came newest first"),
    ("Took a prefix off", "line", ""),
    ("Joined", "partial line", " of the container runtime"),
    ("Repaired colours, quotes, links or spaces in", "line", ""),
    ("Joined", "hard-wrapped line", ""),
    ("Split out", "record", " whose newlines were collapsed"),
    ("Dropped", "record", " that another file has too"),
    ("Set aside", "line", " in other sections of a dump"),
    ("Set aside", "line", " of other text"),
    ("Found", "file", " whose last line is cut short"),
];

#[derive(Clone, Default)]
pub(crate) struct Notes {
    /// The files that the user brought.
    pub files: Vec<String>,
    pub unreadable: Vec<Refusal>,
    remarks: Vec<String>,
    counts: [usize; SENTENCES.len()],
    /// Records by the component that wrote them.
    set_aside: BTreeMap<&'static str, usize>,
}

impl Notes {
    pub fn count(&mut self, note: Note, more: usize) {
        self.counts[note as usize] += more;
    }

    pub fn set_aside(&mut self, component: &'static str, more: usize) {
        if more > 0 {
            *self.set_aside.entry(component).or_default() += more;
        }
    }

    pub fn remark(&mut self, sentence: String) {
        self.remarks.push(sentence);
    }

    pub fn name_files_without_records(&mut self, with_records: &foldhash::HashSet<usize>) {
        let is_named = |file: &str| self.unreadable.iter().any(|refusal| refusal.cause.starts_with(file));
        let files = self
            .files
            .iter()
            .enumerate()
            .filter(|(index, file)| !with_records.is_empty() && !with_records.contains(index) && !is_named(file));
        let refusal = Refusal::new("It holds nothing of an apiserver's.", "The other files were read.");
        let more: Vec<_> = files.map(|(_, file)| refusal.clone().in_file(file)).collect();
        self.unreadable.extend(more);
    }

    pub fn sentences(&self) -> Vec<String> {
        let counts = self.counts.iter().zip(SENTENCES).filter(|(count, _)| **count > 0);
        let mut all: Vec<_> = self.unreadable.iter().map(|refusal| format!("Not read: {refusal}")).collect();
        all.extend(self.remarks.iter().cloned());
        all.extend(
            counts.map(|(&count, (before, noun, after))| format!("{before} {}{after}.", words::count(count, noun))),
        );
        all.extend(self.set_aside.iter().map(|(&component, &count)| match component {
            AUDIT => format!("Set aside {}.", words::count(count, "audit event")),
            ANOTHER => format!("Set aside {} that the apiserver may not have written.", words::count(count, "record")),
            _ => format!("Set aside {} of {component}.", words::count(count, "record")),
        }));
        all.iter().map(|sentence| words::printable(sentence)).collect()
    }

    /// Says what the input is, given that none of it is the apiserver's.
    pub fn refusal(&self, bytes: u64) -> Refusal {
        if let Some(first) = self.unreadable.first() {
            let causes: Vec<_> = self.unreadable.iter().take(3).map(|refusal| refusal.cause.as_str()).collect();
            return Refusal::new(causes.join(" "), &first.next_step);
        }
        let most = self
            .set_aside
            .iter()
            .max_by_key(|&(&component, &count)| (!matches!(component, ANOTHER | "systemd" | "kernel" | "sudo"), count));
        let cause = match most.map(|(&component, _)| component) {
            Some(AUDIT) => "This is an audit log. It lists requests, and is not the log that the apiserver writes to standard error.".into(),
            Some(ANOTHER) => "This is the log of another program: none of its records is one that marks a kube-apiserver.".into(),
            Some("etcd") => "This looks like etcd's log, not the apiserver's.".into(),
            Some(component) => format!("This looks like a {component} log, not the apiserver's."),
            None if self.counts[Note::Members as usize] > 0 => "The archive holds no log of a kube-apiserver.".into(),
            None if bytes == 0 || self.counts.iter().all(|&count| count == 0) => "The input is empty.".into(),
            None => "This is not a kube-apiserver log: it has no line like `I0413 21:10:58.224673 1 server.go:148] …`, and no message that klogline knows.".into(),
        };
        let refusal = Refusal::new(cause, HOW_TO_GET);
        if let [only] = &self.files[..] { refusal.in_file(only) } else { refusal }
    }
}
