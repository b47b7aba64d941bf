//! Wires the stages together: `input` gives lines to `record`, whose records `rules` keep for `analysis`.

#[cfg(not(target_arch = "wasm32"))]
mod fork;
mod project;

use std::{
    io::{Read, Seek},
    sync::Arc,
};

use crate::{
    Log, Refusal, analysis,
    input::{
        LineRecipient, Sink,
        files::{self, StoredFile},
    },
    model::{
        Component, Platform, Source, SourceId, Tag,
        clock::Stamp,
        notes::Notes,
        original::{Original, Window},
        part::{Likeness, Part},
    },
    project::Project,
    record::Grouper,
    rules::{self, Collector, Room, platform::Sign},
    syntax::header::Header,
    tell,
    time::{self, Time},
};

/// Reads files into one [`Log`].
pub struct Reader {
    sink: Sink<Parts>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum KeptText {
    None,
    /// As much as there is room for.
    #[default]
    ForQuotes,
    /// Input for which there is no room is refused.
    All,
}

/// Is shown what has been read so far, whenever it likes.
pub(crate) trait Onlooker: Send {
    /// A look copies and analyses all of these records.
    fn wants_a_look(&mut self, records: usize) -> bool;

    /// The log has no text.
    fn see(&mut self, so_far: &Log);
}

impl Default for Reader {
    fn default() -> Self {
        Self { sink: Sink::new(Parts::default(), &rules::OPENINGS) }
    }
}

impl Reader {
    /// Makes a reader that has read nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// A reader whose log can give the text of all its entries.
    pub(crate) fn keeping_text() -> Self {
        Self::keeping(KeptText::All)
    }

    pub(crate) fn keeping(text: KeptText) -> Self {
        let mut reader = Self::new();
        reader.sink.out.kept_text = text;
        reader
    }

    pub(crate) fn show_to(&mut self, onlooker: impl Onlooker + 'static) {
        self.sink.out.onlooker = Some(Box::new(onlooker));
    }

    /// Reads one file, in any form that klogline knows. Its name only labels what was found in it.
    ///
    /// A file that cannot be read does not stop the others: the log's notes name it.
    ///
    /// # Errors
    /// When the input as a whole is past a limit.
    pub fn read(&mut self, name: &str, mut file: impl Read) -> Result<(), Refusal> {
        files::read(name, &mut file, self.sink())
    }

    pub(crate) fn read_stored(&mut self, file: StoredFile<impl Read + Seek>) -> Result<(), Refusal> {
        files::read_stored(file, self.sink())
    }

    pub(crate) fn read_folder<F: Read + Seek>(
        &mut self,
        name: &str,
        members: impl Iterator<Item = StoredFile<F>>,
    ) -> Result<(), Refusal> {
        files::read_folder(name, members, self.sink())
    }

    /// Reads the log of a link or a saved page.
    pub(crate) fn read_extract(&mut self, name: &str, text: &[u8]) -> Result<(), Refusal> {
        files::read_extract(name, text, self.sink())
    }

    pub(crate) fn skip(&mut self, name: &str, refusal: Refusal) {
        files::skip(name, refusal, self.sink());
    }

    /// The packed log of a saved page, if that is all that was given. It opens as a link does.
    pub(crate) fn take_saved_page(&mut self) -> Option<String> {
        let Sink { notes, saved_pages, out, .. } = &mut self.sink;
        let is_alone = notes.files.len() == 1 && saved_pages.len() == 1 && out.finished.entries.is_empty();
        saved_pages.pop().filter(|_| is_alone)
    }

    /// Analyses all that was read.
    ///
    /// # Errors
    /// When the input holds nothing that bears on a control plane.
    pub fn finish(self) -> Result<Log, Refusal> {
        self.finish_at(time::now())
    }

    /// `now` only serves to guess the year of a log that gives none.
    pub(crate) fn finish_at(self, now: Time) -> Result<Log, Refusal> {
        self.finish_under(None, now)
    }

    pub(crate) fn finish_under(self, project: Option<&Project>, now: Time) -> Result<Log, Refusal> {
        let log = Log::under(project, self.prepare_at(now)?, now);
        let tells_nothing = log.findings.is_empty() && log.components.keys().eq([&Component::Cluster]);
        if tells_nothing { Err(tell::notes::only_objects()) } else { Ok(log) }
    }

    pub(crate) fn prepare_at(self, now: Time) -> Result<analysis::Prepared, Refusal> {
        let mut prepared = analysis::prepare(self.sink.out.finished, self.sink.notes, now);
        if prepared.entries.all.is_empty() {
            return Err(tell::notes::refusal(&prepared.notes, self.sink.out.platform));
        }
        tell::notes::name_files_without_entries(&mut prepared.notes, &prepared.entries);
        Ok(prepared)
    }

    pub(crate) fn sink(&mut self) -> &mut Sink {
        &mut self.sink
    }
}

/// Gives each file a part of its own, and merges that in once the file has been read to its end.
#[derive(Default)]
struct Parts {
    finished: Part,
    /// The file under way, after the archives around it.
    open: Vec<Grouper<Collector>>,
    kept_text: KeptText,
    /// The one that the beginning of the file under way shows.
    platform: Option<Platform>,
    onlooker: Option<Box<dyn Onlooker>>,
    #[cfg(test)]
    joined_segments: usize,
}

impl Parts {
    #[inline]
    fn current(&mut self) -> &mut Grouper<Collector> {
        self.open.last_mut().expect("lines come from a file that has begun")
    }
}

impl LineRecipient for Parts {
    fn begin_file(&mut self) {
        let parts = self.open.iter().map(|file| &file.recipient.part).chain([&self.finished]);
        let room = Room::after(parts);
        let room = if self.kept_text == KeptText::ForQuotes { room.for_quotes() } else { room };
        self.open.push(Grouper::new(Collector::new(room, self.kept_text != KeptText::None)));
    }

    fn end_file(&mut self, outcome: Result<(), Refusal>) -> Result<(), Refusal> {
        let mut file = self.open.pop().expect("a file ends once");
        outcome?;
        file.finish()?;
        let part = file.recipient.part;
        self.open.last_mut().map_or(&mut self.finished, |archive| &mut archive.recipient.part).absorb(part);
        Ok(())
    }

    fn likeness(&mut self) -> Likeness {
        let file = self.current();
        file.finish().map_or(Likeness::ControlPlane, |()| file.recipient.part.likeness())
    }

    fn original(&mut self, file: Arc<dyn Original>) {
        let collector = &mut self.current().recipient;
        collector.file_bytes = file.size();
        if let Some(store) = &mut collector.part.store {
            store.leave_text_in(file);
        }
    }

    fn window(&mut self, window: Window) {
        self.current().window = window;
    }

    fn sample(&mut self, text: &str) {
        self.platform = Sign::in_text(text).map(Sign::platform);
    }

    fn advance(&mut self, notes: &Notes) {
        let Some(onlooker) = &mut self.onlooker else { return };
        let parts = || [&self.finished].into_iter().chain(self.open.iter().map(|file| &file.recipient.part));
        if onlooker.wants_a_look(parts().map(|part| part.entries.len()).sum()) {
            let mut so_far = Part::default();
            parts().for_each(|part| so_far.absorb(part.without_text()));
            let prepared = analysis::prepare(so_far, notes.clone(), time::now());
            if !prepared.entries.all.is_empty() {
                onlooker.see(&Log::of(prepared));
            }
        }
    }

    fn add_source(&mut self, source: Source) -> Result<SourceId, Refusal> {
        let source = Source { platform: self.platform, ..source };
        let file = self.current();
        let tag = source.tag;
        let id = file.recipient.add_source(source)?;
        file.open_source(id, tag);
        Ok(id)
    }

    fn add_tag(&mut self, source: SourceId, tag: Tag) {
        self.current().recipient.part.sources[source.index()].add_tag(tag);
    }

    fn date(&mut self, source: SourceId, date: Time) {
        self.current().date(source, date);
    }

    fn record(&mut self, source: SourceId, line: u32, text: &str, header: Header) -> Result<(), Refusal> {
        self.current().record(source, line, text, Some(header), None)
    }

    fn continue_trace(&mut self, source: SourceId, text: &str) -> bool {
        self.current().continue_trace(source, text)
    }

    fn line(&mut self, source: SourceId, line: u32, text: &str, stamp: Option<Stamp>) -> Result<(), Refusal> {
        self.current().line(source, line, text, stamp)
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn fork(&self) -> Option<Box<Sink>> {
        let parts = Self { open: vec![fork::of(self.open.last()?)?], ..Self::default() };
        Some(Box::new(Sink::new(parts, &rules::OPENINGS)))
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn join(&mut self, fork: &mut dyn LineRecipient) -> Result<bool, Refusal> {
        let fork = (fork as &mut dyn std::any::Any).downcast_mut::<Self>().expect("a fork of its own");
        let counts = fork::join(self.current(), fork.current())?;
        #[cfg(test)]
        {
            self.joined_segments += usize::from(counts);
        }
        Ok(counts)
    }
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use std::{
        io::{self, Cursor},
        ops::Range,
        sync::Mutex,
    };

    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    /// Each is longer than the sample, so that cuts fall both before and after the layout is known.
    fn form(kind: usize) -> Vec<u8> {
        let text =
            ["1.25.3-etcd", "1.31.4-webhooks", "1.29.4-restart", "1.25.3-etcd-json"].map(testing::recording).concat();
        match kind {
            0 => text.into(),
            1 => text.replace('\n', "\r\n").into(),
            2 => text.repeat(4).split_whitespace().collect::<Vec<_>>().join(" ").into(),
            3 => text.lines().map(|line| format!("2026-12-25T00:00:00Z stderr F {line}\n")).collect::<String>().into(),
            4 => format!(
                "{text}{:#}\n{text}",
                serde_json::json!(testing::recording("1.29.4-etcd").lines().collect::<Vec<_>>())
            )
            .into(),
            5 => {
                let mut bytes = text.into_bytes();
                let more = testing::recording("1.29.4-etcd");
                flate2::read::GzEncoder::new(more.as_bytes(), flate2::Compression::fast())
                    .read_to_end(&mut bytes)
                    .unwrap();
                bytes
            }
            6 => text.replace('\n', "\r").into(),
            7 => format!("\u{feff}{}", text.replace("ms", "µs")).into(),
            8 => text.bytes().enumerate().map(|(at, byte)| if at % 90_001 == 900 { 0xe9 } else { byte }).collect(),
            _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }

    struct Disk(Mutex<Vec<u8>>);

    impl Original for Disk {
        fn name(&self) -> &str {
            "log"
        }

        fn size(&self) -> u64 {
            self.0.lock().unwrap().len() as u64
        }

        fn read(&self, range: Range<u64>, bytes: &mut Vec<u8>) -> io::Result<()> {
            let all = self.0.lock().unwrap();
            *bytes = all[all.len().min(range.start as usize)..all.len().min(range.end as usize)].to_vec();
            Ok(())
        }
    }

    fn stored(bytes: &[u8]) -> (Arc<Disk>, StoredFile<Cursor<&[u8]>>) {
        let disk = Arc::new(Disk(bytes.to_vec().into()));
        let size = bytes.len() as u64;
        (disk.clone(), StoredFile { path: "log".into(), size, file: Ok(Cursor::new(bytes)), original: Some(disk) })
    }

    fn texts(log: &Log) -> Vec<String> {
        log.entries.ids().map(|id| log.text(id).into()).collect()
    }

    #[test]
    fn the_text_of_plain_and_prefixed_lines_is_left_in_the_file() {
        for (kind, most) in [(0, 0.15), (3, 0.6)] {
            let bytes = form(kind).repeat(3);
            let mut reader = Reader::keeping_text();
            reader.read_stored(stored(&bytes).1).unwrap();
            let kept = reader.finish().unwrap().store.unwrap().kept_bytes;
            assert!((kept as f64) < most * bytes.len() as f64, "{kept} of {}", bytes.len());
        }
    }

    #[test]
    fn text_that_was_read_ahead_is_not_read_again() {
        let bytes = form(0);
        let mut reader = Reader::keeping_text();
        let (disk, file) = stored(&bytes);
        reader.read_stored(file).unwrap();
        let log = reader.finish().unwrap();
        let store = log.store.as_ref().unwrap();
        let wanted = store.range_of(log.entries.all.iter().map(|entry| entry.record)).unwrap();
        let ahead = bytes[wanted.range.start as usize..wanted.range.end as usize].to_vec();
        store.rereader.keep(wanted, ahead);
        disk.0.lock().unwrap().clear();
        assert_eq!(texts(&log), texts(&testing::read(str::from_utf8(&bytes).unwrap())));
    }

    #[test]
    fn a_file_may_grow_and_any_other_change_is_noticed() {
        type Change = fn(&mut Vec<u8>);
        let changes: [(Change, bool); 4] = [
            (|bytes| bytes.extend(b"more\n"), false),
            (|bytes| bytes.truncate(300_000), true),
            (|bytes| bytes.insert(0, b' '), true),
            (|bytes| bytes[200_000..200_100].make_ascii_uppercase(), true),
        ];
        for (change, is_noticed) in changes {
            let bytes = form(0);
            let mut reader = Reader::keeping_text();
            let (disk, file) = stored(&bytes);
            reader.read_stored(file).unwrap();
            let log = reader.finish().unwrap();
            change(&mut disk.0.lock().unwrap());
            let now = texts(&log);
            let before = texts(&testing::read(str::from_utf8(&bytes).unwrap()));
            assert_eq!((now != before, log.check_text().is_err()), (is_noticed, is_noticed));
            assert!(now.iter().zip(&before).all(|(now, before)| now == before || now.contains("has changed")));
        }
    }

    proptest! {
        #![proptest_config(testing::seeded(30))]

        #[test]
        fn report_and_text_do_not_depend_on_chunks_or_on_where_text_is_kept(kind in 0..10usize, sizes in prop::collection::vec(prop_oneof![1..8usize, 1..70_000usize], 1..20)) {
            let bytes = form(kind);
            let mut whole = Reader::keeping_text();
            let mut chunked = Reader::keeping_text();
            let mut rest = &bytes[..];
            whole.read("log", &bytes[..]).unwrap();
            prop_assert!(files::StreamedFile::suits(&bytes));
            let mut file = files::StreamedFile::begin(&stored(&bytes).1, chunked.sink()).unwrap();
            for size in sizes.iter().chain(&[9_999]).cycle() {
                let Some(chunk) = rest.split_off(..rest.len().min(*size)).filter(|chunk| !chunk.is_empty()) else { break };
                if file.push(chunk, chunked.sink()).unwrap().is_break() { break; }
            }
            file.end(Ok(rest), chunked.sink()).unwrap();
            let chunked = chunked.finish().unwrap();
            let whole = whole.finish().unwrap();
            prop_assert!(chunked.to_json() == whole.to_json());
            prop_assert!(texts(&chunked) == texts(&whole));
        }
    }
}
