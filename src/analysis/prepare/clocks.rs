//! Puts all streams on one clock, the apiserver's, as far as the logs show how.
//!
//! A zone is known from a record that states it, or from a stamp with a zone beside a record. Where one is not,
//! containers are taken to share a clock, as do the lines of one file. A host's own logs may be in any zone, so they
//! are taken as they are only if they begin or end with the others.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    model::notes::Aligned,
    model::{
        ClockId, Component, Entries, Entry, Form, Source, SourceId, Stream,
        clock::Alignment,
        notes::{Notes, Remark},
    },
    time::{MINUTE, SECOND, Span, Time},
};

/// Logs that were collected together end within this of each other, even across a back-off.
const TOGETHER: Time = 7 * MINUTE;

pub(super) fn align(entries: &mut Entries, notes: &mut Notes) {
    if entries.streams.len() < 2 {
        return;
    }
    let spans = spans(entries);
    let timed = || entries.streams.iter().zip(&spans).filter_map(|(stream, span)| Some((stream, (*span)?)));
    let Some((main, span)) =
        timed().min_by_key(|(stream, _)| (stream.component, entries.source(stream).clock.zone().is_none()))
    else {
        return;
    };
    let of_containers = timed().filter(|(stream, _)| !is_on_host(stream.component)).map(|(_, span)| span);
    let main = Main { component: main.component, source: entries.source(main), span, spans: of_containers.collect() };

    let alignments: Vec<_> =
        entries.streams.iter().zip(&spans).map(|(stream, span)| main.align(entries, stream, *span, &spans)).collect();
    let onto = main.component;
    let mut remarks = BTreeMap::<Aligned, BTreeSet<Component>>::new();
    for (stream, how) in entries.streams.iter_mut().zip(alignments) {
        match how {
            Aligned::By(shift) => stream.shift = shift,
            Aligned::Assumed => {}
            Aligned::Not => stream.clock = ClockId::OfFile(first_of_file(&entries.sources, stream)),
        }
        if how != Aligned::By(0) && (how != Aligned::Assumed || stream.component != onto) {
            remarks.entry(how).or_default().insert(stream.component);
        }
    }
    notes.remarks.extend(remarks.into_iter().map(|(how, components)| Remark::Clock { components, onto, how }));
    let Entries { all, streams, .. } = entries;
    all.iter_mut().for_each(|entry| entry.time += streams[entry.stream.index()].shift);
    keep_order_within_a_second(entries);
}

/// The clock that the others are put on.
struct Main<'a> {
    component: Component,
    source: &'a Source,
    span: Span,
    /// Of all containers' logs.
    spans: Vec<Span>,
}

impl Main<'_> {
    fn align(&self, entries: &Entries, stream: &Stream, own: Option<Span>, spans: &[Option<Span>]) -> Aligned {
        let source = entries.source(stream);
        match source.clock.declared {
            Some(Alignment::Shift(shift)) => return Aligned::By(shift),
            Some(Alignment::Unknown) => return Aligned::Not,
            None => {}
        }
        // minikube runs on its user's machine, and all else in its dump inside the node.
        if stream.component == Component::Minikube && self.component != Component::Minikube {
            return Aligned::Not;
        }
        if let Some(shift) = self.shift_of(source) {
            return Aligned::By(shift);
        }
        // A journal stamps all its lines by one clock, so what one source shows of that holds for the others.
        let lead = source.clock.lead.unwrap_or(0);
        let in_file = || entries.sources.iter().filter(|other| other.is_in_file_of(source));
        let by_stamps = in_file().find_map(|other| Some(self.shift_of(other)? + other.clock.lead? - lead));
        if let Some(shift) = by_stamps.filter(|_| source.clock.lead.is_some() || is_on_host(stream.component)) {
            return Aligned::By(shift);
        }
        if let Some(shift) = own.and_then(|own| self.shift_if_in_utc(own)) {
            return Aligned::By(shift);
        }
        let is_together = |span: &Span| {
            self.spans
                .iter()
                .any(|main| (span.start - main.start).abs() < TOGETHER || (span.end - main.end).abs() < TOGETHER)
        };
        let mut of_file =
            entries.streams.iter().zip(spans).filter(|(other, _)| entries.source(other).is_in_file_of(source));
        let is_untimed = of_file.clone().all(|(_, span)| span.is_none());
        let is_shown = source.is_in_file_of(self.source) || is_untimed;
        let is_likely = !is_on_host(stream.component)
            || self.spans.is_empty()
            || of_file.any(|(_, span)| span.as_ref().is_some_and(is_together));
        if is_shown {
            Aligned::By(0)
        } else if is_likely {
            Aligned::Assumed
        } else {
            Aligned::Not
        }
    }

    /// Containers are in UTC unless they are given a zone, and one can be given it alone.
    fn shift_if_in_utc(&self, own: Span) -> Option<Time> {
        let meets =
            |shift: Time| own.start + shift < self.span.end + TOGETHER && self.span.start < own.end + shift + TOGETHER;
        self.source.clock.zone().filter(|&zone| meets(zone) && !meets(0))
    }

    fn shift_of(&self, source: &Source) -> Option<Time> {
        if source.is_in_file_of(self.source) && (&source.label, source.tag) == (&self.source.label, self.source.tag) {
            Some(0)
        } else {
            Some(self.source.clock.zone()? - source.clock.zone()?)
        }
    }
}

/// A file's sources stand side by side.
fn first_of_file(sources: &[Source], stream: &Stream) -> SourceId {
    let (before, own) = (&sources[..stream.source.index()], &sources[stream.source.index()]);
    SourceId::at(before.iter().rposition(|other| !other.is_in_file_of(own)).map_or(0, |other| other + 1))
}

fn is_on_host(component: Component) -> bool {
    component.is_host() || component == Component::Kubelet
}

#[inline(never)]
fn spans(entries: &Entries) -> Vec<Option<Span>> {
    let mut spans = vec![None; entries.streams.len()];
    for entry in entries.all.iter().filter(|entry| entry.form.is_timed()) {
        let span = spans[entry.stream.index()].get_or_insert(Span { start: entry.time, end: entry.time });
        *span = Span { start: span.start.min(entry.time), end: span.end.max(entry.time) };
    }
    spans
}

/// A journal and logrus give whole seconds. Such a line takes the time of the line above it, if that is in its second.
fn keep_order_within_a_second(entries: &mut Entries) {
    let is_coarse = |entry: &Entry| matches!(entry.form, Form::Timed | Form::Stamped) && entry.time % SECOND == 0;
    let files: Vec<_> = entries.streams.iter().map(|stream| first_of_file(&entries.sources, stream)).collect();
    let with_coarse: foldhash::HashSet<_> =
        entries.all.iter().filter(|it| is_coarse(it)).map(|it| files[it.stream.index()]).collect();
    if with_coarse.is_empty() {
        return;
    }
    let mut lines: Vec<_> =
        entries.all.iter_mut().filter(|entry| with_coarse.contains(&files[entry.stream.index()])).collect();
    lines.sort_by_key(|entry| (files[entry.stream.index()], entry.line));
    let mut above = Time::MIN;
    for entry in lines {
        if is_coarse(entry) && (entry.time..entry.time + SECOND - 1).contains(&above) {
            entry.time = above + 1;
        }
        above = if entry.form.is_timed() { entry.time } else { above };
    }
}
