//! The cluster's objects, as they were when they were saved, and the [`walk`] along a failed call through them.

pub(crate) mod path;
pub(super) mod pod;
pub(super) mod walk;

use std::collections::BTreeMap;

use chrono::Datelike;
use foldhash::HashMap;

use crate::{
    analysis::Log,
    model::{
        Component, Entries, EntryId, Fact, Field,
        notes::Note,
        objects::{Condition, Detail, Metadata, ObjectKind, ObjectName, Statement},
    },
    rules::Kind,
    time::{self, Time, Yearless},
};

#[derive(Default)]
pub(crate) struct Cluster {
    objects: Vec<Object>,
    /// Positions in `objects`, by kind and namespace.
    index: HashMap<ObjectKind, BTreeMap<String, Vec<usize>>>,
    /// The positions of the configurations that have a webhook of each name.
    configurations: HashMap<String, Vec<usize>>,
}

/// One copy of an object, with its events and its containers' last words.
pub(crate) struct Object {
    pub name: ObjectName,
    /// `None` for one that only an event, a log or a console names. It may be long gone.
    pub metadata: Option<Cited<Metadata>>,
    details: Vec<Cited<Detail>>,
}

/// What an object says, and the entry that says it.
#[derive(Clone, Copy)]
pub(crate) struct Cited<T> {
    pub entry: EntryId,
    pub it: T,
}

/// What is wrong with an object, as the makings of a finding.
pub(crate) struct Fault {
    pub kind: &'static Kind,
    /// The names that its words need.
    pub names: Fact,
    /// The deciding one first.
    pub proof: Vec<EntryId>,
}

impl Fault {
    pub(in crate::analysis) fn new(kind: &'static Kind, proof: EntryId) -> Self {
        Self { kind, names: Fact::default(), proof: vec![proof] }
    }

    pub(super) fn naming(mut self, field: Field, value: impl AsRef<str>) -> Self {
        self.names.add(field, value.as_ref());
        self
    }

    pub(super) fn citing(mut self, more: impl IntoIterator<Item = EntryId>) -> Self {
        self.proof.extend(more);
        self
    }
}

/// The details of one sort that an object has, as `each!(pod, Container)`.
macro_rules! each {
    ($object:expr, $sort:ident) => {
        $object.details().filter_map(|cited| match &cited.it {
            $crate::model::objects::Detail::$sort(it) => {
                Some($crate::analysis::cluster::Cited { entry: cited.entry, it })
            }
            _ => None,
        })
    };
}
pub(crate) use each;

impl Cluster {
    pub(super) fn of(entries: &Entries) -> Self {
        let mut cluster = Self::default();
        if entries.statements.is_empty() {
            return cluster;
        }
        let stated = entries.iter().filter_map(|(entry, it)| Some((entry, entries.statements.get(it.record)?)));
        let (of_copies, apart): (Vec<_>, Vec<_>) = stated.partition(|(_, it)| it.detail.is_of_a_copy());
        let mut first_namesakes = HashMap::<(ObjectKind, &str), usize>::default();
        let mut by_name = HashMap::<(ObjectKind, &str, &str), usize>::default();
        for (entry, Statement { object: name, detail }) in of_copies.into_iter().chain(apart) {
            let mut at = *first_namesakes.entry((name.kind, &name.name)).or_insert_with(|| cluster.add(name));
            if !cluster.objects[at].name.may_be_in(&name.namespace) {
                at = *by_name.entry((name.kind, &name.namespace, &name.name)).or_insert_with(|| cluster.add(name));
            }
            if let Detail::Backend(backend) = detail {
                cluster.configurations.entry(backend.webhook.clone()).or_default().push(at);
            }
            match detail {
                Detail::Metadata(it) => cluster.objects[at].metadata = Some(Cited { entry, it: it.clone() }),
                _ => cluster.objects[at].details.push(Cited { entry, it: detail.clone() }),
            }
        }
        cluster
    }

    fn add(&mut self, name: &ObjectName) -> usize {
        let at = self.objects.len();
        self.objects.push(Object { name: name.clone(), metadata: None, details: Vec::new() });
        self.index.entry(name.kind).or_default().entry(name.namespace.clone()).or_default().push(at);
        at
    }

    /// With those that are only named.
    pub fn named(&self, kind: ObjectKind) -> impl Iterator<Item = &Object> + Clone {
        let namespaces = self.index.get(&kind).into_iter().flat_map(BTreeMap::values);
        namespaces.flatten().map(|&at| &self.objects[at])
    }

    /// Those of which a copy is open.
    pub fn all(&self, kind: ObjectKind) -> impl Iterator<Item = &Object> + Clone {
        self.named(kind).filter(|object| object.metadata.is_some())
    }

    /// With those that are only named. The namespace is empty for those whose text gives none.
    pub fn named_in<'a>(
        &'a self,
        kind: ObjectKind,
        namespace: &str,
    ) -> impl Iterator<Item = &'a Object> + Clone + use<'a> {
        self.index.get(&kind).and_then(|it| it.get(namespace)).into_iter().flatten().map(|&at| &self.objects[at])
    }

    /// With those whose namespace the text does not give.
    pub fn all_in<'a>(
        &'a self,
        kind: ObjectKind,
        namespace: &str,
    ) -> impl Iterator<Item = &'a Object> + Clone + use<'a> {
        self.named_in(kind, namespace).chain(self.named_in(kind, "")).filter(|object| object.metadata.is_some())
    }

    fn configurations_of<'a>(&'a self, webhook: &str) -> impl Iterator<Item = &'a Object> + use<'a> {
        self.configurations.get(webhook).into_iter().flatten().map(|&at| &self.objects[at])
    }
}

impl Object {
    pub fn details(&self) -> impl DoubleEndedIterator<Item = &Cited<Detail>> + Clone {
        self.details.iter()
    }

    pub fn entries(&self) -> impl Iterator<Item = EntryId> {
        self.metadata.iter().map(|it| it.entry).chain(self.details.iter().map(|it| it.entry))
    }

    /// The entry that names it.
    pub fn entry(&self) -> EntryId {
        self.entries().next().expect("a statement made the object")
    }

    pub fn is(&self, test: impl Fn(&Metadata) -> bool) -> bool {
        self.metadata.as_ref().is_some_and(|metadata| test(&metadata.it))
    }

    pub fn labels(&self) -> &[String] {
        self.metadata.as_ref().map_or(&[], |metadata| &metadata.it.labels)
    }

    pub fn phase(&self) -> &str {
        self.metadata.as_ref().map_or("", |metadata| &metadata.it.phase)
    }

    pub fn created(&self) -> &str {
        self.metadata.as_ref().map_or("", |metadata| &metadata.it.created)
    }

    pub fn condition(&self, name: &str, status: &str) -> Option<Cited<&Condition>> {
        each!(self, Condition).find(|cited| cited.it.condition == name && cited.it.status == status)
    }
}

impl Log {
    /// An object's time, on the log's clock. That is taken to be UTC unless the log shows its zone.
    pub(crate) fn time_of_object(&self, text: &str) -> Option<Time> {
        let (written, _) = time::leading_time(text)?;
        let main = self.entries.live_streams().find(|(_, stream)| stream.component == Component::Apiserver);
        let zone = main.and_then(|(_, stream)| self.entries.source(stream).clock.zone()).unwrap_or(0);
        let time = written.time + written.zone.map_or(0, |own| zone - own);
        match self.span.filter(|_| self.assumed_from.is_some()) {
            // The log's year is a guess, and the objects were saved with it.
            Some(span) => Yearless::of(time).in_year(time::civil(span.end).year()),
            None => Some(time),
        }
    }

    /// Whether an object that is not there may only have gone unread.
    pub(super) fn lacks_objects(&self) -> bool {
        [Note::BrokenObjects, Note::ObjectsPastLimit, Note::StatementsPastLimit]
            .iter()
            .any(|&it| self.notes.total(it) > 0)
    }
}
