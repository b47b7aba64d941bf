//! The making of one link or file, in steps that each take a moment.

use std::{mem, rc::Rc};

use super::{ExportQuery, Format, Opened, Progress, Task, search::Rewrite};
use crate::{
    Log, Refusal, limits,
    model::EntryId,
    report,
    share::{
        Extract, Outgoing, Records, Rereading,
        link::Packer,
        redact::{Known, Learner, Redactor},
    },
    view::{linked, timeline::picture, viewpoint::View},
};

pub(super) struct Job {
    pub query: ExportQuery,
    /// Once the names are known, if they are to be replaced.
    pub redactor: Option<Redactor>,
    /// The query's, as far as it has been made fit to leave.
    pub view: View,
    notes_doubts: bool,
    stage: Stage,
}

/// In their order. A job skips those that its format does not need.
enum Stage {
    Learning,
    Rereading(Box<Rereading>),
    Searching(Box<Rewrite>),
    Packing(Box<Packer>),
    Extracting(Box<Extract>),
    Reported(String),
    Done,
}

/// Those of all the open files. They outlast a job, since the dialog begins another with each key that is typed.
#[derive(Default)]
pub(super) struct Names {
    learner: Learner,
    next: EntryId,
    known: Option<Rc<Known>>,
}

impl Job {
    pub fn new(query: ExportQuery) -> Self {
        Self { view: query.options.view.clone(), query, redactor: None, notes_doubts: false, stage: Stage::Learning }
    }

    pub fn noting_doubts(self) -> Self {
        Self { notes_doubts: true, ..self }
    }

    /// `None` once all pieces have been given.
    pub fn advance(&mut self, opened: Opened, names: &mut Names) -> Result<Option<(Progress, String)>, Refusal> {
        let log = opened.log;
        let records = Records::new(log, self.redactor.as_ref());
        let writing = |done, piece| (Progress { task: Task::Writing, done }, piece);
        let reading = |task, done| Ok(Some((Progress { task, done }, String::new())));
        self.stage = match (mem::replace(&mut self.stage, Stage::Done), &self.redactor) {
            (Stage::Learning, _) if self.query.options.redact => {
                let Some(known) = names.advance(opened.whole) else {
                    self.stage = Stage::Learning;
                    return reading(Task::Learning, f64::from(names.next.0) / f64::from(opened.whole.entries.end().0));
                };
                let redactor = Redactor::knowing(known, &self.query.options.words);
                self.redactor = Some(if self.notes_doubts { redactor.noting_doubts() } else { redactor });
                if self.needs_analysis() { Stage::Rereading(Rereading::new(log)?.into()) } else { self.text_stage(log) }
            }
            (Stage::Learning, _) => {
                self.analysed_stage(opened, &Outgoing::unredacted(log, self.query.options.choices()))
            }
            (Stage::Rereading(mut rereading), Some(redactor)) => {
                if let Some(done) = rereading.advance(log, redactor)? {
                    self.stage = Stage::Rereading(rereading);
                    return reading(Task::Redacting, done);
                }
                let outgoing = rereading.finish(log, redactor, self.query.options.choices());
                self.analysed_stage(opened, &outgoing)
            }
            (Stage::Searching(mut rewrite), Some(redactor)) => {
                if let Some(done) = rewrite.advance(log, redactor) {
                    self.stage = Stage::Searching(rewrite);
                    return reading(Task::Searching, done);
                }
                self.view = rewrite.finish(self.view.clone(), redactor);
                self.packing(log)
            }
            (Stage::Packing(mut packer), _) => {
                let step = packer.next_piece(records).map(|piece| writing(packer.done(), piece));
                self.stage = Stage::Packing(packer);
                return Ok(step);
            }
            (Stage::Extracting(mut extract), _) => {
                let step = extract.next_piece(records).map(|piece| writing(extract.done(), piece));
                self.stage = Stage::Extracting(extract);
                return Ok(step);
            }
            (Stage::Reported(text), _) => return Ok(Some(writing(1.0, text))),
            (Stage::Done | Stage::Rereading(_) | Stage::Searching(_), _) => return Ok(None),
        };
        self.advance(opened, names)
    }

    /// The log's text needs none, but for the values by which a link filters requests.
    fn needs_analysis(&self) -> bool {
        match self.query.format {
            Format::Log => false,
            Format::Packed => self.view.screen.requests.as_ref().is_some_and(|query| !query.filter.terms.is_empty()),
            Format::Markdown | Format::Json | Format::Picture(_) | Format::Requests(_) => true,
        }
    }

    /// The stage that follows once the outgoing log is there.
    fn analysed_stage(&mut self, opened: Opened, outgoing: &Outgoing) -> Stage {
        Stage::Reported(match &self.query.format {
            Format::Markdown => report::markdown::report(outgoing),
            Format::Json => report::json::report(outgoing),
            Format::Picture(query) => picture::svg(outgoing, query.clone()),
            Format::Requests(query) => {
                let query = outgoing.same_requests(opened.log, query.clone());
                report::requests::csv(&outgoing.sheet(&query, limits::SAVED_ROWS))
            }
            Format::Log | Format::Packed => {
                let requests = &mut self.view.screen.requests;
                *requests = requests.take().map(|query| outgoing.same_requests(opened.log, query));
                return self.text_stage(opened.log);
            }
        })
    }

    /// The first stage of writing the log's own text.
    fn text_stage(&self, log: &Log) -> Stage {
        let part = self.query.options.part();
        if self.query.format == Format::Log {
            Stage::Extracting(Extract::new(Records::new(log, self.redactor.as_ref()), part).into())
        } else if self.redactor.is_some() && !self.view.search.text.is_empty() {
            Stage::Searching(Rewrite::new(log, &part, &self.view.search).into())
        } else {
            self.packing(log)
        }
    }

    fn packing(&self, log: &Log) -> Stage {
        let part = self.query.options.part();
        let view = linked::store(log, &part, self.view.clone());
        Stage::Packing(Packer::new(Records::new(log, self.redactor.as_ref()), part, view).into())
    }
}

impl Names {
    /// Learns from some more entries, and gives the names once it has seen all.
    fn advance(&mut self, log: &Log) -> Option<Rc<Known>> {
        if self.known.is_none() {
            if self.next == EntryId(0) {
                self.learner.begin_log(log);
            }
            let mut entries = EntryId::each(self.next..log.entries.end());
            self.learner.learn_piece(log, &mut entries);
            self.next = entries.next().unwrap_or(log.entries.end());
            if self.next == log.entries.end() {
                self.learner.end_log(log);
                self.known = Some(mem::take(&mut self.learner).known().into());
            }
        }
        self.known.clone()
    }
}
