//! The names that a log gives away, learned from all of it: also from the records and files that do not leave.

use std::{borrow::Cow, collections::BTreeSet, ops::Range};

use foldhash::{HashMap, HashSet};

use super::{
    aliases::Aliases,
    names::{self, Found, Kind, shapes},
    needles::Needles,
    paths, spelling, vocabulary,
};
use crate::{
    Log, cores,
    model::{Component, EntryId, Field, SourceId},
    rules::traffic,
    syntax::echo,
    text,
};

/// A longer value is replaced where its context or its shape shows it.
const LONGEST_NAME: usize = 512;
/// Less of a name than this, before an ellipsis, may be any word.
const SHORTEST_BEGINNING: usize = 6;

pub(crate) struct Known {
    pub(super) aliases: Aliases,
    kept: Kept,
    needles: Needles<Needle>,
    /// Nodes whose names are ordinary words, which count only in a path or a label.
    in_paths: Needles<Needle>,
    /// The needles' names, in lower case.
    in_order: BTreeSet<String>,
}

/// Names that stay, in lower case.
#[derive(Clone, Default)]
struct Kept {
    /// Those of Services, API groups and webhooks, by which the story is told.
    subjects: HashSet<String>,
    /// Those by which requests are told: service accounts, programs, groups, resources and namespaces. An object
    /// may have one too.
    of_requests: HashSet<String>,
}

/// One spelling of a name.
struct Needle {
    length: usize,
    kind: Kind,
}

/// Is shown each log or report from which anything leaves.
#[derive(Default)]
pub(crate) struct Learner {
    aliases: Aliases,
    kept: Kept,
    /// Folders that may be a node's, and whose name is a plain word.
    folders: HashSet<String>,
    /// The sources of the log under way that say which node they are from.
    placed: HashSet<SourceId>,
}

impl Learner {
    /// What leaves must be redacted with the names of all entries.
    pub fn learn_log(&mut self, log: &Log, entries: impl Iterator<Item = EntryId>) {
        self.begin_log(log);
        let mut entries = entries.peekable();
        while entries.peek().is_some() {
            self.learn_piece(log, &mut entries);
        }
        self.end_log(log);
    }

    pub fn begin_log(&mut self, log: &Log) {
        self.placed.clear();
        for (_, stream) in log.entries.live_streams() {
            let label = log.entries.source(stream).replica();
            let node = label.strip_prefix(stream.component.name()).and_then(|rest| rest.strip_prefix('-'));
            // A shared log labels a section with the name of its file.
            if label.contains('/') || label.contains(".log") {
                self.learn(label);
            } else if self.aliases.of(node.unwrap_or(label), Kind::Node).is_some() {
                self.placed.insert(stream.source);
            }
        }
    }

    /// Learns from the next few of the entries.
    pub fn learn_piece(&mut self, log: &Log, entries: &mut impl Iterator<Item = EntryId>) {
        let records = super::next_piece(log, entries).into_iter().map(|id| (id, log.text(id))).collect();
        let records = cores::map(records, |(id, mut text): (EntryId, Cow<str>)| {
            if let Cow::Owned(kept) = echo::cut(&text) {
                text = kept.into();
            }
            (id, names::find(&text), text)
        });
        for (id, found, text) in records {
            let stream = log.stream_of(id);
            if self.learn_names(&text, found) && stream.component == Component::Kubelet {
                self.placed.insert(stream.source);
            }
        }
    }

    pub fn end_log(&mut self, log: &Log) {
        let sources = &log.entries.sources;
        let placed: Vec<_> = self.placed.iter().map(|source| sources[source.index()].file.as_str()).collect();
        // Where the files in a folder name their node themselves, the folder's name is either that one or no node's.
        let explained: HashSet<_> =
            placed.iter().flat_map(|file| paths::nodes_folders(file)).map(|it| it.path).collect();
        for file in sources.iter().map(|source| &source.file).chain(&log.notes.files).chain(&log.notes.missed) {
            self.learn(file);
            for folder in paths::nodes_folders(file).into_iter().filter(|folder| !explained.contains(folder.path)) {
                if folder.name.chars().all(char::is_alphabetic) {
                    self.folders.insert(folder.name.into());
                } else {
                    self.aliases.of(folder.name, Kind::Node);
                }
            }
        }
        log.notes.unread.iter().for_each(|unread| self.learn(&unread.refusal.cause));
        self.kept.add(log);
        self.join_first_labels();
    }

    pub fn learn(&mut self, text: &str) {
        self.learn_names(text, names::find(text));
    }

    /// Learns a text that is a user's name and nothing else.
    pub fn learn_user(&mut self, name: &str) {
        self.learn(name);
        self.aliases.of(name, Kind::User);
    }

    /// Learns what a report calls a node: its name, or else the path of its logs.
    pub fn learn_node(&mut self, name: &str) {
        self.learn(name);
        if name.bytes().all(names::is_in_name) && !vocabulary::is_run_name(name) {
            self.aliases.of(name, Kind::Node);
        }
    }

    /// Returns whether a node's is among them.
    fn learn_names(&mut self, text: &str, mut found: Vec<Found>) -> bool {
        found.sort_unstable_by_key(|it| (it.place.start, it.kind));
        let mut has_node = false;
        for Found { place, kind } in found {
            has_node |= self.aliases.of(&text[place], kind).is_some() && kind == Kind::Node;
        }
        has_node
    }

    /// A machine is also known by the first label of its name. The two get one alias, unless other machines share it.
    fn join_first_labels(&mut self) {
        let mut by_label = indexmap::IndexMap::<String, Vec<usize>>::new();
        for (index, (name, alias)) in self.aliases.all.iter().enumerate() {
            let Some((first, _)) = name.split_once('.') else { continue };
            // A host's may be a word, such as `api` or `login`.
            let is_numbered = first.contains(|char: char| char.is_ascii_digit()) && is_distinctive(first);
            if alias.kind == Kind::Node && first.contains(char::is_alphabetic)
                || alias.kind == Kind::Host && is_numbered
            {
                by_label.entry(first.into()).or_default().push(index);
            }
        }
        for (label, machines) in by_label {
            let kind = self.aliases.all[machines[0]].kind;
            let Some(alias) = self.aliases.of(&label, kind) else { continue };
            if let [only] = machines[..] {
                self.aliases.all[only].text = alias.text.clone();
            }
        }
    }

    /// The names so far. Those that are learned later change no alias of these.
    pub fn known(&self) -> Known {
        let mut known = Known {
            aliases: self.aliases.clone(),
            kept: self.kept.clone(),
            needles: Needles::new(),
            in_paths: Needles::new(),
            in_order: BTreeSet::new(),
        };
        // An account is also known without its domain.
        let mut accounts = HashMap::default();
        for (name, alias) in self.aliases.all.iter().filter(|(_, alias)| alias.kind != Kind::Address) {
            if self.kept.subjects.contains(name) || alias.kind == Kind::Object && self.kept.of_requests.contains(name) {
                continue;
            }
            if is_distinctive(name) {
                known.add_needles(&alias.spelling, alias.kind);
                known.in_order.insert(name.clone());
            } else if alias.kind == Kind::Node && name.len() > 1 && !paths::is_common_word(name) {
                known.in_paths.add(name, Needle { length: name.len(), kind: Kind::Node });
            }
            if let Some((_, account)) = alias.spelling.rsplit_once('\\').filter(|_| alias.kind == Kind::User) {
                accounts.insert(account.to_lowercase(), account);
            }
        }
        for (_, account) in accounts.into_iter().filter(|(lower, _)| is_distinctive(lower)) {
            known.add_needles(account, Kind::User);
        }
        for folder in self.folders.iter().filter(|folder| folder.len() > 1 && !paths::is_common_word(folder)) {
            known.in_paths.add(folder, Needle { length: folder.len(), kind: Kind::Node });
        }
        known
    }
}

impl Kept {
    fn add(&mut self, log: &Log) {
        let services = log.services.iter().map(|&id| log.fact(id).get(Field::Service));
        let services = services.chain(log.webhooks.iter().filter_map(|hook| hook.service.as_deref()));
        let groups = log.groups.iter().map(|group| group.name.as_str());
        let webhooks = log.webhooks.iter().map(|hook| hook.name.as_str());
        let subjects = services.flat_map(|name| name.split('/')).chain(groups).chain(webhooks);
        self.subjects.extend(subjects.map(str::to_ascii_lowercase));

        for word in log.traffic.rows().texts() {
            if let Some(account) = word.strip_prefix("system:serviceaccount:") {
                self.of_requests.extend(account.split(':').map(str::to_ascii_lowercase));
            } else {
                self.of_requests.insert(traffic::program(word).to_ascii_lowercase());
            }
        }
    }
}

impl Known {
    pub fn of(log: &Log, entries: impl Iterator<Item = EntryId>) -> Self {
        let mut learner = Learner::default();
        learner.learn_log(log, entries);
        learner.known()
    }

    fn add_needles(&mut self, name: &str, kind: Kind) {
        for spelling in spelling::all(name) {
            self.needles.add(&spelling, Needle { length: spelling.len(), kind });
        }
    }

    /// All that is to be replaced in a text.
    pub(super) fn find(&self, text: &str) -> Vec<Found> {
        let mut found = names::find(text);
        found.retain(|it| {
            let name = &text[it.place.clone()];
            it.kind != Kind::Object
                || is_distinctive(name) && !self.is_kept(name) && !self.kept.of_requests.contains(name)
        });
        // The word that held the last hit. One word may hold any number.
        let mut word = 0..0;
        let mut is_kept = false;
        self.needles.find(text, |start, needle| {
            let place = start..start + needle.length;
            if place.end > word.end {
                word = word_around(text, &place);
                is_kept = self.is_kept(&text[word.clone()]) || text[word.end..].starts_with("://");
            }
            let is_object = || {
                names_object(text, &place)
                    && !self.kept.of_requests.contains(text::head(&text[word.clone()], LONGEST_NAME))
            };
            if !is_kept && (needle.kind != Kind::Object || is_object()) {
                found.push(Found { place, kind: needle.kind });
            }
        });
        found
    }

    /// All that is to be replaced in a path or a label, where even an ordinary word is a name.
    pub(super) fn find_in_path(&self, path: &str) -> Vec<Found> {
        const PODS: [&str; 4] = ["kube-apiserver-", "kube-controller-manager-", "kube-scheduler-", "etcd-"];
        let mut found = self.find(path);
        self.in_paths.find(path, |start, it| found.push(Found { place: start..start + it.length, kind: it.kind }));
        let label = PODS.iter().find_map(|pod| path.strip_prefix(pod)).unwrap_or(path);
        if self.aliases.all.get(label).is_some_and(|alias| alias.kind == Kind::Node) {
            found.push(Found { place: path.len() - label.len()..path.len(), kind: Kind::Node });
        }
        found
    }

    /// A report's sentence with each name made whole again that was cut short at an ellipsis.
    pub(super) fn with_whole_names(&self, sentence: &str) -> String {
        let completed = |piece: &str| {
            let before = piece.strip_suffix('…')?;
            let starts = before.char_indices().map(|(at, _)| at).filter(|&at| names::starts_word(before, at));
            let mut starts = starts.filter(|at| (SHORTEST_BEGINNING..LONGEST_NAME).contains(&(before.len() - at)));
            starts.find_map(|start| {
                let beginning = before[start..].to_lowercase();
                let longer = self.in_order.range(format!("{beginning}\0")..).next()?;
                let whole = &self.aliases.all.get(longer)?.spelling;
                longer.starts_with(&beginning).then(|| format!("{}{whole}", &before[..start]))
            })
        };
        sentence.split_inclusive('…').map(|piece| completed(piece).unwrap_or_else(|| piece.into())).collect()
    }

    fn is_kept(&self, word: &str) -> bool {
        word.ends_with(".go")
            || vocabulary::is_public(word, Kind::Host)
            || word.len() <= LONGEST_NAME && self.kept.subjects.contains(&word.to_ascii_lowercase())
    }
}

/// It can be replaced anywhere, with no harm to the server's messages.
fn is_distinctive(name: &str) -> bool {
    let has_digit = name.contains(|char: char| char.is_ascii_digit());
    (if has_digit { 2 } else { 3 }..=LONGEST_NAME).contains(&name.len())
        && !name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
        && !vocabulary::is_word(name)
        && (!shapes::is_version(name) || name.contains('-'))
}

fn word_around(text: &str, place: &Range<usize>) -> Range<usize> {
    let is_in_name = |char: char| char.is_ascii_alphanumeric() || char == '-' || char == '.';
    let start = text[..place.start].trim_end_matches(is_in_name).len();
    start..text.len() - text[place.end..].trim_start_matches(is_in_name).len()
}

/// Objects have names such as `web`, which count only as a whole value or a part of a path.
fn names_object(text: &str, place: &Range<usize>) -> bool {
    let (before, after) = (&text[..place.start], &text[place.end..]);
    if text[place.clone()].contains(|char: char| !char.is_alphabetic()) {
        return !before.ends_with(['-', '.']);
    }
    (before.ends_with(['/', '"', '=']) || before.ends_with("%3D"))
        && !before.ends_with("\"resource\":\"")
        && !after.starts_with(['-', '.', '_'])
        && !after.starts_with("\":")
}
