//! Finds the cluster's objects in any text: YAML, JSON, `kubectl describe`, the tables of `kubectl get`, an installer's
//! steps and the ends of containers' logs. Each becomes a few statements, which have a source of their own.
//!
//! YAML and JSON are taken out of the text. The other forms are only watched, since they stand among errors.

mod api;
mod console;
mod describe;
mod draft;
mod margin;
mod split;
mod table;
mod tail;
mod tree;

use std::io::BufRead;

use self::{
    describe::{Described, Description},
    draft::Draft,
    margin::split_stamp,
    split::{Item, JsonLine, JsonSplitter, YamlSplitter},
    table::Table,
    tail::Tail,
    tree::{Flaw, Tree},
};
use super::{line::FileRow, sink::Sink};
use crate::{
    Refusal,
    model::{Component, Source, SourceId, Tag, notes::Note, objects::ObjectName},
    syntax::statement,
    text::{self, Needle},
};

static KUBECTL: Needle = Needle::new("kubectl ");

#[derive(Default)]
pub(super) struct ObjectReader {
    block: Option<Block>,
    /// The line with which the block goes on.
    next_line: u32,
    /// The line after the last description.
    after_description: u32,
    /// The one that the last command asked for.
    namespace: String,
    last_step: Option<ObjectName>,
    tail: Option<Tail>,
    /// The tail ends with the first line that lacks its prefix.
    has_prefixed_tail: bool,
    source: Option<SourceId>,
    /// What a paste's objects say went wrong. The reader of errors may know it, whatever their kind.
    pub errors: Vec<FileRow>,
}

enum Block {
    Yaml(YamlSplitter),
    Json(JsonSplitter),
    /// Each of its lines has a time before it.
    StampedJson(JsonSplitter),
    Description {
        description: Description,
        follows_another: bool,
    },
    Table(Table),
}

impl ObjectReader {
    /// For the file under way.
    pub fn new(sink: &Sink) -> Self {
        Self { tail: Tail::of_path(sink.path()).filter(|_| sink.in_archive()), ..Self::default() }
    }

    /// Reads a file that is a container's log, and nothing else.
    pub fn read_log(file: &mut dyn BufRead, sink: &mut Sink) -> Result<(), Refusal> {
        let mut reader = Self::new(sink);
        while let bytes @ [_, ..] = file.fill_buf()? {
            let length = bytes.len();
            reader.watch(&String::from_utf8_lossy(bytes));
            file.consume(length);
        }
        reader.finish(sink)
    }

    /// Whether the file is kept under the name of a pod.
    pub fn is_of_a_pod(path: &str) -> bool {
        Tail::of_path(path).is_some()
    }

    /// Is shown all text that another stage took.
    #[inline]
    pub fn watch(&mut self, text: &str) {
        if let Some(tail) = &mut self.tail {
            tail.push(text);
        }
    }

    /// `None` inside an object.
    pub fn fork(&self) -> Option<Self> {
        self.block.is_none().then(|| Self {
            namespace: self.namespace.clone(),
            last_step: self.last_step.clone(),
            tail: self.tail.as_ref().map(Tail::without_text),
            has_prefixed_tail: self.has_prefixed_tail,
            source: self.source,
            ..Self::default()
        })
    }

    pub fn can_join(&self, fork: &Self) -> bool {
        let Self { block, namespace, last_step, tail, has_prefixed_tail, .. } = fork;
        block.is_none()
            && (namespace, last_step, has_prefixed_tail) == (&self.namespace, &self.last_step, &self.has_prefixed_tail)
            && tail.as_ref().map(Tail::without_text) == self.tail.as_ref().map(Tail::without_text)
    }

    pub fn is_in_json(&self) -> bool {
        matches!(self.block, Some(Block::Json(_)))
    }

    /// Takes some of the text, which begins on line `number`, if that is JSON of objects. Returns how much.
    pub fn take_json(
        &mut self,
        text: &str,
        ahead: &str,
        number: u32,
        sink: &mut Sink,
    ) -> Result<Option<usize>, Refusal> {
        if !self.is_in_json() {
            let is_in_yaml = matches!(&self.block, Some(Block::Yaml(yaml)) if yaml.goes_on(text::first_line(ahead)));
            let Some(json) = JsonSplitter::beginning(ahead).filter(|_| !is_in_yaml) else { return Ok(None) };
            self.end_block(sink)?;
            self.block = Some(Block::Json(json));
        }
        let Some(Block::Json(json)) = &mut self.block else { return Ok(None) };
        let progress = json.push(text, number);
        if progress.has_ended {
            self.block = None;
        }
        progress.item.map_or(Ok(()), |item| self.read_item(item, sink))?;
        Ok(Some(progress.length))
    }

    /// Returns whether the line was taken, and so is for no later stage. `ahead` begins with it.
    pub fn take_line(&mut self, whole: &str, ahead: &str, number: u32, sink: &mut Sink) -> Result<bool, Refusal> {
        // A later stage that needs more text has the line offered again.
        if number.saturating_add(1) == self.next_line {
            return Ok(false);
        }
        let (stamp, line) = split_stamp(whole);
        if std::mem::replace(&mut self.next_line, number.saturating_add(1)) != number {
            self.end_block(sink)?;
        }
        if let Some(is_taken) = self.go_on(line, number, sink)? {
            return Ok(is_taken);
        }
        self.end_block(sink)?;
        if line.starts_with(statement::OPENING) && statement::parse(line).is_some() {
            return self.hand_on(line, number, sink).map(|()| true);
        }
        let later = || ahead.lines().skip(1).map(|line| split_stamp(line).1);
        if console::may_begin(line)
            && let Some(step) = console::step(line, number, stamp, later())
            && self.last_step.replace(step.object.clone()).as_ref() != Some(&step.object)
        {
            self.add(step, sink)?;
        }
        self.follow_logs(line, number, sink)?;
        if let Some(table) = Table::with_header(line, &self.namespace) {
            self.block = Some(Block::Table(table));
            return Ok(false);
        }
        if let Some(yaml) = YamlSplitter::beginning_with(line, ahead) {
            self.block = Some(Block::Yaml(yaml));
        } else if !stamp.is_empty()
            && let Some(json) = JsonSplitter::beginning_with(line, later())
        {
            self.block = Some(Block::StampedJson(json));
        } else if let Some(description) = Description::beginning_with(line, later()) {
            self.block = Some(Block::Description { description, follows_another: self.after_description == number });
        } else if let Some(command) = KUBECTL.after(text::head(line, 200)) {
            self.namespace = namespace_in(command).into();
        }
        Ok(self.go_on(line, number, sink)?.unwrap_or(false))
    }

    /// `None` if the line is no part of the open block, and else whether it was taken.
    fn go_on(&mut self, line: &str, number: u32, sink: &mut Sink) -> Result<Option<bool>, Refusal> {
        match &mut self.block {
            Some(Block::Yaml(yaml)) if yaml.goes_on(line) => {
                yaml.push(line, number).map_or(Ok(()), |item| self.read_item(item, sink))?;
                Ok(Some(true))
            }
            Some(Block::StampedJson(json)) => {
                let JsonLine { items, is_taken, has_ended } = json.push_line(line, number);
                if has_ended {
                    self.block = None;
                }
                items.into_iter().try_for_each(|item| self.read_item(item, sink))?;
                Ok(is_taken.then_some(true))
            }
            Some(Block::Description { description, follows_another }) => Ok(match description.take(line, number) {
                Described::Public => Some(false),
                Described::Private => Some(true),
                Described::Ended => {
                    *follows_another |= line.trim_start().starts_with("Name:");
                    self.after_description = number;
                    None
                }
            }),
            Some(Block::Table(table)) => match table.row(line, number) {
                Some(row) => row.map_or(Ok(()), |draft| self.add(draft, sink)).map(|()| Some(false)),
                None => Ok(None),
            },
            _ => Ok(None),
        }
    }

    /// Knows whose log follows from the banners of `cluster-info dump`, and from the prefix of `kubectl logs --prefix`.
    fn follow_logs(&mut self, line: &str, number: u32, sink: &mut Sink) -> Result<(), Refusal> {
        let prefixed = line.strip_prefix("[pod/").and_then(|rest| rest.split_once(']')?.0.split_once('/'));
        if let Some((pod, container)) = prefixed {
            if !self.tail.as_ref().is_some_and(|tail| tail.is_of(pod, container)) {
                self.end_tail(sink)?;
                self.tail = Tail::new("", pod, container, number);
            }
            self.has_prefixed_tail = true;
        } else if let Some(title) = line.strip_prefix("==== START logs for container ") {
            self.end_tail(sink)?;
            let names = title.trim_end_matches([' ', '=']).split_once(" of pod ");
            let tail = |(container, pod): (&str, &str)| {
                pod.split_once('/').and_then(|it| Tail::new(it.0, it.1, container, number))
            };
            self.tail = names.and_then(tail);
        } else if std::mem::take(&mut self.has_prefixed_tail) || line.starts_with("==== END logs for container ") {
            self.end_tail(sink)?;
        }
        Ok(())
    }

    pub fn finish(&mut self, sink: &mut Sink) -> Result<(), Refusal> {
        self.end_block(sink)?;
        self.end_tail(sink)
    }

    fn end_tail(&mut self, sink: &mut Sink) -> Result<(), Refusal> {
        self.tail.take().and_then(Tail::finish).map_or(Ok(()), |draft| self.add(draft, sink))
    }

    fn end_block(&mut self, sink: &mut Sink) -> Result<(), Refusal> {
        match self.block.take() {
            Some(Block::Yaml(yaml)) => self.read_item(yaml.finish(), sink),
            Some(Block::Json(json) | Block::StampedJson(json)) => {
                json.finish().map_or(Ok(()), |item| self.read_item(item, sink))
            }
            Some(Block::Description { description, follows_another }) => {
                description.finish(follows_another).map_or(Ok(()), |draft| self.add(draft, sink))
            }
            Some(Block::Table(_)) | None => Ok(()),
        }
    }

    fn read_item(&mut self, item: Item, sink: &mut Sink) -> Result<(), Refusal> {
        if item.text.is_empty() && !item.is_too_large {
            return Ok(());
        }
        let parsed = Tree::of_yaml(&item.text, item.line);
        if item.is_too_large || parsed.flaw == Some(Flaw::TooDeep) {
            sink.notes.count(Note::ObjectsPastLimit, 1);
            return Ok(());
        }
        if !sink.in_archive() {
            let mut messages = Vec::new();
            parsed.tree.find_all("message", &mut messages);
            let row = |it: &Tree| FileRow::new(format!("message: {}", draft::message(&it.text)), it.line);
            self.errors.extend(messages.into_iter().map(row));
        }
        if let Some(Flaw::BreaksAt(line)) = parsed.flaw {
            // What is missing of it would be taken for what it lacks.
            sink.notes.count(Note::BrokenObjects, 1);
            let rest = item.text.lines().zip(item.line..=u32::MAX).filter(|&(_, number)| number >= line);
            let is_prose = |(text, _): &(&str, u32)| {
                text.trim_start().starts_with(char::is_uppercase) || text.trim_start().starts_with("error")
            };
            self.errors.extend(rest.filter(is_prose).map(|(text, number)| FileRow::new(text.into(), number)));
            return Ok(());
        }
        sink.notes.count(Note::Objects, 1);
        api::read(&parsed.tree, item.is_listed).map_or(Ok(()), |draft| self.add(draft, sink))
    }

    fn add(&mut self, draft: Draft, sink: &mut Sink) -> Result<(), Refusal> {
        draft.finish().try_for_each(|(line, it)| self.hand_on(&statement::write(&it), line, sink))
    }

    fn hand_on(&mut self, statement: &str, line: u32, sink: &mut Sink) -> Result<(), Refusal> {
        if !sink.has_room_for_statement(statement.len(), self.source.is_none()) {
            return Ok(());
        }
        let source = match self.source {
            Some(source) => source,
            None => *self.source.insert(sink.out.add_source(Source {
                file: sink.path().into(),
                tag: Tag::Of(Component::Cluster),
                input: sink.notes.input(),
                in_archive: sink.in_archive(),
                ..Source::default()
            })?),
        };
        sink.out.line(source, line, statement, None)
    }
}

/// Empty if the command names none.
fn namespace_in(command: &str) -> &str {
    let mut words = command.split([' ', '=']).skip_while(|word| !matches!(*word, "-n" | "--namespace"));
    words
        .nth(1)
        .filter(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'))
        .unwrap_or_default()
}
