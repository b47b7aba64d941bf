//! Takes the wrappers off a line, layer by layer, and gives what is inside to the source that it belongs to.

use std::{borrow::Cow, collections::HashMap};

use super::{
    Sink,
    notes::Note,
    prefix::{self, Prefixes},
    repair,
    row::{self, Picker, Row},
    section::Section,
    split,
};
use crate::{
    Refusal, limits,
    record::{
        SourceId,
        component::{self, ANOTHER, Component},
        group,
        header::{self, Header},
        json, message, trace,
    },
    sort::SortByNumber,
    time::Time,
};

/// Nothing real is wrapped more often.
const LAYERS: usize = 8;

/// What a line's wrappers say about it.
#[derive(Clone, Default)]
pub(super) struct Origin<'a> {
    pub label: Cow<'a, str>,
    pub component: Component,
    pub date: Option<Time>,
    /// The line goes on in the next one with this label.
    pub partial: bool,
}

pub(super) struct Peeler {
    pub flat: bool,
    file: String,
    in_archive: bool,
    pub section: Section,
    prefixes: Prefixes,
    pub picker: Picker,
    sources: HashMap<String, SourceId>,
    /// The last source that was used, by its label.
    recent: Option<(String, SourceId)>,
    /// The source of lines without wrappers in this section.
    bare: Option<SourceId>,
    /// Unfinished lines by their layer and label, each with its number.
    partial: HashMap<(usize, String), (String, u32)>,
}

impl Peeler {
    pub fn new(file: &str, in_archive: bool) -> Self {
        let (section, prefixes, picker, sources, partial) = Default::default();
        Self {
            flat: false,
            file: file.into(),
            in_archive,
            section,
            prefixes,
            picker,
            sources,
            recent: None,
            bare: None,
            partial,
        }
    }

    /// The way of a clean log's line.
    #[inline]
    pub fn record(&mut self, text: &str, header: Header, line: u32, sink: &mut Sink) -> Result<(), Refusal> {
        self.prefixes.forget();
        if self.bare.is_none() {
            self.bare = self.source(&Origin::default(), text, sink)?;
        }
        self.bare.map_or(Ok(()), |source| sink.grouper.record(source, line, text, Some(header)))
    }

    /// The way of the other lines of a clean log's trace. Returns whether the line is one.
    #[inline]
    pub fn continues_trace(&mut self, text: &str, sink: &mut Sink) -> bool {
        self.bare.is_some_and(|source| sink.grouper.continue_trace(source, text))
    }

    pub fn tell_of_cut_lines(&self, column: usize, sink: &mut Sink) {
        if self.in_archive {
            return; // Most members are no log of the apiserver's.
        }
        let cause = format!("Its lines are cut off at column {column}, as a pager does, so faults may be missed.");
        let refusal = Refusal::new(cause, "Get the log again, with --no-pager or straight into a file.");
        sink.notes().unreadable.push(refusal.in_file(&self.file));
    }

    /// A row's text may be several lines.
    pub fn row(&mut self, row: &Row, layer: usize, sink: &mut Sink) -> Result<(), Refusal> {
        let Some((text, line)) = self.join(&row.text, row.line, &row.origin, 2 * layer, sink)? else { return Ok(()) };
        text.lines().try_for_each(|text| {
            let origin = Origin { label: Cow::Borrowed(&row.origin.label), partial: false, ..row.origin };
            self.line(&repair::repair(text), line, origin, layer, sink)
        })
    }

    pub fn line<'a>(
        &mut self,
        text: &'a str,
        line: u32,
        mut origin: Origin<'a>,
        layer: usize,
        sink: &mut Sink,
    ) -> Result<(), Refusal> {
        let is_inside =
            layer > LAYERS || header::parse(text).is_some() || trace::after_id(text).is_some() || json::starts(text);
        if is_inside {
            return self.deliver(text, line, &origin, sink);
        }
        if let Some(section) = Section::opened_by(text.trim_ascii()) {
            (self.section, self.bare, self.recent) = (section, None, None);
            return Ok(());
        }
        let rows = if text.starts_with("{\"") {
            self.json_rows(text, line, sink)?
        } else {
            let process = self.recent.as_ref().map(|recent| recent.1).filter(|_| origin.component == Component::Mixed);
            logfmt_row(text, line, process, sink).map(|row| vec![row])
        };
        if let Some(rows) = rows {
            return rows.into_iter().try_for_each(|mut row| {
                row.origin.inherit(&origin);
                self.row(&row, layer + 1, sink)
            });
        }
        let Some(length) = self.prefixes.find(text) else { return self.deliver(text, line, &origin, sink) };
        let (prefix, rest) = text.split_at(length);
        sink.notes().count(Note::Prefix, usize::from(layer == 0));
        prefix::describe(prefix, &mut origin);
        let Some((rest, line)) = self.join(rest, line, &origin, 2 * layer + 1, sink)? else { return Ok(()) };
        if prefix.trim_ascii().is_empty() && prefix::payload(&rest).is_none() {
            return self.deliver(&rest, line, &origin, sink);
        }
        self.line(&rest, line, Origin { partial: false, ..origin }, layer + 1, sink)
    }

    pub fn finish(mut self, sink: &mut Sink) -> Result<(), Refusal> {
        let mut unfinished: Vec<_> = std::mem::take(&mut self.partial).into_iter().collect();
        unfinished.sort_by_number(|(_, (_, line))| *line);
        for ((_, label), (text, line)) in unfinished {
            sink.notes().count(Note::CutLine, 1);
            self.line(&text, line, Origin { label: label.into(), ..Origin::default() }, 1, sink)?;
        }
        self.picker.report(sink.notes());
        Ok(())
    }

    /// `None` if the line is not JSON to its end.
    fn json_rows(&mut self, text: &str, line: u32, sink: &mut Sink) -> Result<Option<Vec<Row>>, Refusal> {
        let mut rows = Vec::new();
        let mut json = serde_json::Deserializer::from_str(text);
        loop {
            let outcome = self.picker.read(&mut json, &|| line, &mut |row| {
                rows.extend(row);
                Ok(())
            })?;
            if outcome.is_err() || json.end().is_ok() {
                sink.notes().count(Note::OtherText, usize::from(outcome.is_ok() && rows.is_empty()));
                return Ok((outcome.is_ok() || !rows.is_empty()).then_some(rows));
            }
        }
    }

    /// The whole line and its number, once its last piece has come.
    fn join<'a>(
        &mut self,
        text: &'a str,
        line: u32,
        origin: &Origin,
        layer: usize,
        sink: &mut Sink,
    ) -> Result<Option<(Cow<'a, str>, u32)>, Refusal> {
        if !origin.partial && self.partial.is_empty() {
            return Ok(Some((text.into(), line)));
        }
        let key = (layer, origin.label.to_string());
        let (mut whole, first) = self.partial.remove(&key).unwrap_or((String::new(), line));
        whole.push_str(text);
        if whole.len() > limits::RECORD_BYTES {
            return Err(Refusal::record_too_long(first));
        }
        if !origin.partial {
            return Ok(Some((whole.into(), first)));
        }
        sink.notes().count(Note::Partial, 1);
        self.partial.insert(key, (whole, first));
        Ok(None)
    }

    fn deliver(&mut self, text: &str, line: u32, origin: &Origin, sink: &mut Sink) -> Result<(), Refusal> {
        let text = text.trim_ascii_end();
        if let (Component::Other(_), Some((_, source))) = (origin.component, &self.recent)
            && let Some(is_orderly) = component::service_ended(text)
        {
            sink.grouper.collector.source_mut(*source).add_last_words(line, text, is_orderly);
        }
        // Whoever cuts lines out does not give the `...` their prefix.
        let recent = self
            .recent
            .as_ref()
            .map(|recent| recent.1)
            .filter(|_| origin.label.is_empty() && group::is_gap(text.trim_ascii_start()));
        let Some(source) = (if recent.is_some() { recent } else { self.source(origin, text, sink)? }) else {
            return Ok(());
        };
        let mut start = 0;
        for end in split::starts(text, self.flat) {
            sink.grouper.line(source, line, self.without_next_prefix(&text[start..end]))?;
            sink.notes().count(Note::Split, usize::from(header::parse(&text[end..]).is_some()));
            start = end;
        }
        sink.grouper.line(source, line, &text[start..])?;
        origin.date.inspect(|&date| sink.grouper.collector.date(source, date, false));
        Ok(())
    }

    /// In flattened text, each record ends with the prefix of the next.
    fn without_next_prefix<'a>(&self, piece: &'a str) -> &'a str {
        piece[..self.prefixes.ending(piece).unwrap_or(piece.len())].trim_end_matches([' ', '|'])
    }

    /// `None` for another component's line, which is counted and dropped.
    fn source(&mut self, origin: &Origin, text: &str, sink: &mut Sink) -> Result<Option<SourceId>, Refusal> {
        let component = if origin.component == Component::Unnamed { self.section.component } else { origin.component };
        let in_other_section = matches!(self.section.component, Component::Other(_));
        if let (Component::Other(name), _) | (_, Component::Other(name)) = (self.section.component, component) {
            match (text.is_empty(), in_other_section && name == ANOTHER) {
                (true, _) => {}
                (_, true) => sink.notes().count(Note::OtherSections, 1),
                _ => sink.notes().set_aside(name, 1),
            }
            return Ok(None);
        }
        let label = if origin.label.is_empty() { self.section.label.as_str() } else { &origin.label };
        let collector = &mut sink.grouper.collector;
        let source = match &self.recent {
            Some((recent, source)) if recent == label => *source,
            _ => {
                let source = match self.sources.get(label) {
                    Some(&source) => source,
                    None => collector.add_source(&self.file, label, self.in_archive)?,
                };
                self.sources.insert(label.into(), source);
                self.recent = Some((label.into(), source));
                source
            }
        };
        collector.name_component(source, component);
        Ok(Some(source))
    }
}

impl Origin<'_> {
    fn inherit(&mut self, outer: &Origin) {
        if self.label.is_empty() {
            self.label = outer.label.to_string().into();
        }
        if self.component == Component::Unnamed {
            self.component = outer.component;
        }
        self.date = self.date.or(outer.date);
    }
}

/// `time="…" level=info msg="LINE" component=NAME`, as k0s writes it.
///
/// `process` is the source of the line's process, if that also runs the apiserver.
fn logfmt_row(text: &str, line: u32, process: Option<SourceId>, sink: &mut Sink) -> Option<Row> {
    let is_key =
        |key: &str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    let (mut fields, mut rest) = (Vec::new(), text);
    while let Some((key, after)) = crate::words::head(rest, 64)
        .split_once('=')
        .filter(|(key, _)| is_key(key))
        .map(|(key, _)| (key, &rest[key.len() + 1..]))
    {
        let (value, after) = message::value(after);
        fields.push((key, value));
        rest = after.trim_ascii_start();
    }
    let fields: Vec<_> = fields.iter().map(|(key, value)| (*key, &**value)).collect();
    let with_header = fields.iter().position(|(_, value)| header::parse(value).is_some() || json::starts(value));
    let message = with_header
        .or(fields.iter().position(|(key, _)| matches!(*key, "msg" | "message" | "log")))
        .filter(|_| rest.is_empty())?;
    let mut row = row::of_fields(&fields, message, line);
    // k3s and containerd write lines of their own in this form. Only a trace's line, an indent or its exit is the server's.
    let goes_on = row.text.starts_with(['\t', ' ', '}', '[', ',', '{'])
        || trace::after_id(&row.text).is_some()
        || row.text.starts_with("apiserver exited: ");
    if with_header.is_none()
        && !goes_on
        && row.origin.component != Component::Apiserver
        && fields.iter().any(|(key, _)| *key == "level")
    {
        if let Some(source) = process.filter(|_| fields.contains(&("level", "fatal"))) {
            sink.grouper.collector.source_mut(source).add_last_words(line, &row.text, false);
        }
        row.text.clear();
        sink.notes().count(Note::OtherText, 1);
    } else {
        sink.notes().count(Note::Logfmt, 1);
    }
    Some(row)
}
