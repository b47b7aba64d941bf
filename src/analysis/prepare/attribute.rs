//! Decides whose each record is. A section, unit or container's name decides first, and content only where none does.

use std::collections::BTreeMap;

use foldhash::HashSet;

use crate::{
    limits,
    model::{
        Cause, ClockId, Component, Depth, Entry, Fact, FactId, Facts, Field, Form, NodeId, RecordId, Role, ServerId,
        Source, SourceId, Stream, StreamId, Tag,
        notes::{Note, Notes},
        objects::ObjectKind,
        part::{Basis, Clues, RawEntry, Writer},
        sparse::{Errors, Statements},
    },
    rules,
    time::Yearless,
};

/// What a source's records show about whose it is.
#[derive(Default)]
struct Evidence {
    /// Entries that only the apiserver writes.
    own: usize,
    /// Records from source files that the apiserver has, as others do.
    shared: usize,
    /// Entries that report a fault typical of an apiserver.
    faults: usize,
    /// All other entries that may be the apiserver's.
    unknown: usize,
    /// Entries in the apiserver's formats that only another component writes.
    foreign: BTreeMap<Component, usize>,
    /// Components that were recognised by a logger of their own.
    loggers: Vec<Component>,
    /// A rule knows one of its lines.
    is_relevant: bool,
    /// The process that printed the last `Version:`, unless a start-up has begun since.
    version_pid: Option<u32>,
    is_serving: bool,
    last_voice: Option<Writer>,
    /// An `Error:` that any program could have printed, ahead of all else.
    opening_error: Option<RecordId>,
    /// `kubectl logs --prefix` names its pod and its container, and neither is called as the apiserver's are.
    is_of_another_pod: bool,
}

/// Who gets a source's records, once all of them have been heard.
struct Owners {
    /// It gets all of them, whatever they sound like.
    named: Option<Component>,
    has_apiserver: bool,
    is_mixed: bool,
    has_etcd: bool,
    distribution: Option<Component>,
    /// It gets what several components could have written, if the apiserver does not.
    main: Option<Component>,
    /// The source is some other program's, whatever a few of its records sound like.
    is_foreign: bool,
}

/// Returns the entries of the components that are read, with their streams, and notes what it sets aside.
#[inline(never)]
pub(super) fn attribute(
    mut raw: Vec<RawEntry>,
    errors: &Errors,
    statements: &Statements,
    sources: &[Source],
    facts: &Facts,
    notes: &mut Notes,
) -> (Vec<Entry<Yearless>>, Vec<Stream>) {
    let mut evidence: Vec<Evidence> = sources.iter().map(|_| Evidence::default()).collect();
    for (index, entry) in raw.iter_mut().enumerate() {
        let source = entry.source.index();
        super::console::let_go(entry);
        evidence[source].hear(entry, RecordId::at(index), facts.get(entry.fact), &sources[source]);
    }
    // Above a log, it is how whoever brought that log came to look.
    for error in evidence.iter().filter(|it| it.own + it.shared > 0).filter_map(|it| it.opening_error) {
        let entry = &mut raw[error.index()];
        (entry.form, entry.fact, entry.clues.writer) =
            (Form::Loose, FactId::NOTHING, Writer::Perhaps(Component::Another));
    }
    let objects = statements.iter().map(|(_, statement)| &statement.object);
    let pods: HashSet<_> = objects.filter(|it| it.kind == ObjectKind::Pod).map(|pod| pod.name.as_str()).collect();
    for (evidence, source) in evidence.iter_mut().zip(sources) {
        evidence.is_of_another_pod = source.tag == Tag::Unnamed && pods.contains(source.label.as_str());
    }
    let owners: Vec<_> = evidence.iter().zip(sources).map(|(evidence, source)| evidence.owners(source)).collect();
    // A host's log is of use only beside the control plane's, or with a word about it.
    let is_told = |record: RecordId| {
        let is_kept = || !sources[raw[record.index()].source.index()].in_archive;
        errors.get(record).is_some_and(|&error| facts.get(error).depth() != Depth::Vague && is_kept())
    };
    let told: HashSet<_> = errors
        .iter()
        .map(|(record, _)| record)
        .filter(|&it| is_hosts(&raw[it.index()], sources) && is_told(it))
        .collect();
    let is_relevant = !told.is_empty()
        || owners.iter().zip(&evidence).any(|(owners, evidence)| match owners.named {
            Some(Component::Cluster) => false,
            Some(component) => !component.is_host() || evidence.is_relevant,
            None => {
                owners.has_apiserver
                    || owners.has_etcd
                    || evidence.has_console()
                    || owners.main.is_some_and(Component::is_read)
            }
        });

    let mut streams = Streams { all: Vec::new(), by_source: vec![Vec::new(); sources.len()] };
    let mut records = (0..).map(RecordId);
    let entries = raw.into_iter().filter_map(|entry| {
        let (record, owners) = (records.next()?, &owners[entry.source.index()]);
        // Objects have no clock, node or server to be worked out, and join the entries after that.
        if owners.named == Some(Component::Cluster) {
            return None;
        }
        let owner = owners.of(&entry);
        let Some(component) = owner.filter(|&component| {
            component.is_read() && is_relevant && (is_shown(component, &entry, facts) || told.contains(&record))
        }) else {
            match owner.filter(|&owner| !matches!(entry.form, Form::Loose | Form::Gap) && owner != Component::Minikube)
            {
                Some(component) => notes.set_aside(component, 1),
                None => notes.count(Note::OtherText, 1),
            }
            return None;
        };
        let RawEntry { time, line, fact, severity, form, source, .. } = entry;
        Some(Entry { time, line, fact, record, stream: streams.of(source, component, owners.is_mixed), severity, form })
    });
    (entries.collect(), streams.all)
}

/// minikube's log is thousands of lines about minikube, which quote the other logs, and containerd's is about all pods.
fn is_shown(component: Component, entry: &RawEntry, facts: &Facts) -> bool {
    !matches!(component, Component::Minikube | Component::Containerd)
        || rules::is_own_message(component, facts.get(entry.fact))
}

fn is_hosts(entry: &RawEntry, sources: &[Source]) -> bool {
    sources[entry.source.index()].tag.other().is_some_and(Component::is_host)
}

struct Streams {
    all: Vec<Stream>,
    by_source: Vec<Vec<(Component, StreamId)>>,
}

impl Streams {
    #[inline]
    fn of(&mut self, source: SourceId, component: Component, is_mixed: bool) -> StreamId {
        let known = &mut self.by_source[source.index()];
        if let Some(&(_, stream)) = known.iter().find(|(known, _)| *known == component) {
            return stream;
        }
        let (stream, server) = (StreamId::at(self.all.len()), ServerId::at(self.all.len()));
        self.all.push(Stream {
            source,
            component,
            server,
            node: NodeId::default(),
            has_entries: true,
            is_mixed,
            clock: ClockId::Main,
            shift: 0,
        });
        known.push((component, stream));
        stream
    }
}

impl Owners {
    /// `None` for text that is nobody's record.
    #[inline]
    fn of(&self, entry: &RawEntry) -> Option<Component> {
        let writer = entry.clues.writer;
        match (self.named, writer) {
            (_, Writer::Perhaps(Component::Another)) => None,
            (Some(Component::Rke2), Writer::Of(Component::Etcd) | Writer::Perhaps(Component::Etcd)) => {
                Some(Component::Etcd)
            }
            (Some(component), _) => Some(component),
            (_, Writer::APISERVER) => Some(Component::Apiserver),
            (_, Writer::Shared) if self.has_apiserver => Some(Component::Apiserver),
            (_, Writer::Doubtful) if self.has_apiserver && !self.is_mixed => Some(Component::Apiserver),
            // k3s and RKE2 have one code, and so the same words.
            (_, Writer::Of(Component::K3s)) => self.distribution,
            (_, Writer::Of(_)) if self.is_foreign && entry.clues.basis != Basis::Logger => self.main,
            (_, Writer::Of(Component::Another)) if self.distribution.is_some() => self.distribution,
            (_, Writer::Of(Component::Another)) if !self.has_apiserver => self.main,
            (_, Writer::Of(component)) => Some(component),
            (_, Writer::Perhaps(Component::Etcd)) => {
                Some(if self.has_etcd { Component::Etcd } else { Component::Another })
            }
            (_, Writer::Perhaps(_)) => self.distribution.or(self.main.filter(|main| main.is_datastore())),
            (_, Writer::Shared | Writer::Doubtful) => self.main.or(Some(Component::Another)),
        }
    }
}

impl Evidence {
    /// Counts the record as evidence, and corrects its writer by what came before it.
    #[inline]
    fn hear(&mut self, entry: &mut RawEntry, record: RecordId, fact: &Fact, source: &Source) {
        // A server that is serving has no error left to exit with, so `Error:` is then the word of whoever ran it.
        // With nothing before it, it must at least read as Go's errors do.
        let is_opening =
            entry.clues.basis == Basis::Position && self.last_voice.is_none() && source.tag == Tag::Unnamed;
        let is_vague = || fact.cause == Some(Cause::Other) && !fact.get(Field::Reason).contains(": ");
        if entry.clues.basis == Basis::Position && self.is_serving && source.tag.other().is_none()
            || is_opening && is_vague()
        {
            (entry.form, entry.fact, entry.clues) = (Form::Loose, FactId::NOTHING, Clues::default());
        }
        if matches!(entry.form, Form::Loose | Form::Gap) {
            entry.clues.writer = match (self.last_voice, entry.form) {
                (None, _) => Writer::Perhaps(Component::Another),
                (_, Form::Gap) => Writer::Shared,
                _ => Writer::Doubtful,
            };
            return;
        }
        self.is_relevant |= fact.rule.is_some() && source.tag.other().is_some_and(|it| rules::is_own_message(it, fact));
        if entry.clues.basis == Basis::Logger {
            if let Writer::Of(component) = entry.clues.writer
                && !self.loggers.contains(&component)
            {
                self.loggers.push(component);
            }
            self.last_voice = self.last_voice.filter(|_| self.own > 0).or(Some(entry.clues.writer));
            return;
        }

        if is_opening {
            self.opening_error = Some(record);
        }
        let writer = self.voice_of(entry, record, fact.role, source);
        (entry.clues.writer, self.last_voice) = (writer, Some(writer));
        let Clues { is_typical_fault, basis, .. } = entry.clues;
        // A crash before the first record leaves nothing else to tell by.
        let is_typical_fault = is_typical_fault || fact.role == Role::Panic && entry.line <= limits::LAST_WORDS_LINES;
        match writer {
            Writer::APISERVER => self.own += 1,
            Writer::Of(component) => *self.foreign.entry(component).or_default() += 1,
            Writer::Shared if is_typical_fault && self.own == 0 => self.faults += 1,
            Writer::Doubtful if is_typical_fault && self.foreign.is_empty() => self.faults += 1,
            _ if entry.form == Form::Klog && basis != Basis::UnknownFile => self.shared += 1,
            _ => self.unknown += 1,
        }
    }

    #[inline]
    fn voice_of(&mut self, entry: &RawEntry, record: RecordId, role: Role, source: &Source) -> Writer {
        let mut writer = entry.clues.writer;
        if matches!(role, Role::Serving | Role::Advertise | Role::Version | Role::Shutdown)
            && matches!(writer, Writer::APISERVER | Writer::Shared | Writer::Doubtful)
        {
            self.is_serving = role == Role::Serving;
        }
        let pid = || source.pid_at(record).or(Some(0));
        let is_bare_end = entry.form != Form::Klog && writer == Writer::Shared;
        match (role, self.last_voice) {
            (Role::Advertise, _) => self.version_pid = None,
            // Old kubelets and proxies print the same line, from the same process in k3s.
            (Role::Version, _) if self.has_others(source) && self.version_pid == pid() => writer = Writer::Doubtful,
            (Role::Version, _) => self.version_pid = pid(),
            // `Error:` names no source file. It is the last word of whoever spoke before it.
            (Role::Exit, Some(last)) if is_bare_end && !last.may_be_apiserver() => writer = Writer::Doubtful,
            (Role::Panic, Some(Writer::Of(Component::Etcd))) if is_bare_end => writer = Writer::Of(Component::Etcd),
            _ if self.own == 0 && entry.clues.names_module_cache => writer = Writer::Of(Component::Another),
            _ => {}
        }
        if source.tag == Tag::APISERVER { Writer::APISERVER } else { writer }
    }

    fn has_console(&self) -> bool {
        self.loggers.contains(&Component::Console)
    }

    fn has_others(&self, source: &Source) -> bool {
        matches!(source.tag, Tag::Mixed(_)) || self.foreign.keys().any(|component| !component.is_host())
    }

    fn owners(&self, source: &Source) -> Owners {
        let by_logger = self.loggers.iter().copied().filter(|component| component.is_distribution()).max();
        let distribution = match source.tag {
            Tag::Mixed(distribution) => Some(distribution),
            _ => by_logger,
        };
        // What several components could have written is the apiserver's, if the user gave it by itself. In an archive
        // it stands beside the logs of all those components, so only the file's name can say so.
        let plausible = self.shared + self.faults;
        let is_named = source.file.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with("kube-apiserver."));
        let is_singled_out = !source.in_archive || is_named;
        let by_itself = !self.has_others(source) && is_singled_out && plausible > 0 && self.unknown <= 4 * plausible;
        // A client logs with the same libraries.
        let by_itself = by_itself && (self.faults > 0 || !self.has_console()) && !self.is_of_another_pod;
        let has_apiserver = self.own > 0 || by_itself || self.faults > 0 && matches!(source.tag, Tag::Mixed(_));
        // The controller manager and the scheduler use libraries that otherwise mark an operator.
        let known = self.foreign.iter().filter(|(component, _)| **component != Component::Another);
        let most = known.max_by_key(|(_, count)| **count).map(|(component, _)| *component);
        let main = match distribution {
            Some(_) => distribution,
            None if has_apiserver => None,
            None => most.or(self.foreign.keys().chain(&self.loggers).next().copied()),
        };
        // A scheduler's file that nothing names has "others" too, and is still the scheduler's alone.
        let is_shared_with_apiserver =
            !matches!(source.tag, Tag::Of(_)) && self.has_others(source) && (has_apiserver || distribution.is_some());
        Owners {
            named: source.tag.other(),
            has_apiserver: has_apiserver && source.tag.other().is_none(),
            is_mixed: source.was_mixed || is_shared_with_apiserver,
            has_etcd: self.loggers.contains(&Component::Etcd),
            distribution,
            main,
            is_foreign: main.is_some_and(|main| !main.is_read()) && !has_apiserver,
        }
    }
}
