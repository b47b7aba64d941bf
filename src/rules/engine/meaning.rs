//! What a record means: its fact, and the clues to who wrote it.

use super::{
    clues::ClueFinder,
    matcher::{self, Found},
    recent::{Circumstances, Question, Recent},
    unknown,
};
use crate::{
    limits,
    model::{
        Component, Dialect, Fact, FactId, Facts, Form, Role, Severity,
        part::{Basis, Clues, Part, Writer},
    },
    record::{Record, http::RequestLine, trace},
    rules::{
        self, Rule, Trait,
        errors::{self, Carrier},
        operations,
        traffic::Recorder,
    },
    syntax::{echo, line, quoting, statement},
    time::Time,
};

/// Clients log their failed tries as info, in the few lines that they print.
const CLIENTS_RECORDS: usize = 2_000;

#[derive(Clone, Copy, Default)]
pub(super) struct Meaning {
    pub fact: FactId,
    /// The error that it carries.
    pub error: Option<FactId>,
    pub clues: Clues,
    /// The day that a trace gives.
    pub date: Option<Time>,
}

impl Meaning {
    /// Keeps what the part's next record states of an object. It has a fact only if it tells of a failed webhook call.
    pub fn of_statement(record: &Record, part: &mut Part) -> Self {
        let mut fact = FactId::NOTHING;
        if let Some(statement) = statement::parse(record.text) {
            let message = errors::plain(statement.detail.message());
            let call = errors::read(&message, Carrier::Anyone).filter(|it| it.rule.has(Trait::WebhookCall));
            fact = call.map_or(fact, |call| part.facts.intern(&call.captured, &message));
            part.statements.push(part.next_record(), statement);
        }
        let clues = Clues { writer: Writer::Of(Component::Cluster), basis: Basis::Logger, ..Clues::default() };
        Self { fact, clues, ..Self::default() }
    }
}

/// Records are kept in another way once it is spent.
#[derive(Clone, Copy)]
pub(super) struct Quota {
    pub used: usize,
    pub limit: usize,
}

impl Quota {
    pub fn is_spent(self) -> bool {
        self.used >= self.limit
    }
}

#[derive(Default)]
pub(super) struct Meanings {
    patterns: unknown::Patterns,
    distinct_errors: usize,
    clue_finder: ClueFinder,
    requests: Recorder,
    recent: Recent,
    /// By rule, its fact where it captures nothing. Most lines of a verbose log have one of these.
    plain_facts: Vec<Option<FactId>>,
    /// The file has had a record that only the apiserver writes.
    has_heard_server: bool,
    /// Those of the file that are not in the part, as far as that matters.
    records_before: usize,
}

impl Meanings {
    /// For a later segment of the file, once that is too long to be a client's.
    pub fn fork(&self, part: &Part) -> Option<Self> {
        let mut fork = Self { records_before: part.entries.len(), ..Self::default() };
        fork.patterns.distinct = self.patterns.distinct;
        fork.distinct_errors = self.distinct_errors;
        fork.has_heard_server = self.has_heard_server;
        (fork.records_before >= CLIENTS_RECORDS).then_some(fork)
    }

    pub fn can_join(&self, fork: &Self) -> bool {
        self.has_heard_server == fork.has_heard_server
    }

    /// The next record goes into another part.
    pub fn forget_facts(&mut self) {
        self.plain_facts.clear();
        self.recent.forget();
        self.requests = Recorder::default();
    }

    /// Counts a fact that a fork has added to the part.
    pub fn count(&mut self, fact: &Fact) {
        self.patterns.distinct += usize::from(fact.rule.is_none());
        self.distinct_errors += usize::from(fact.is_error());
    }

    /// Of the part's next record. `speaker` is the component that its source is known to be of, unless that is
    /// the apiserver.
    pub fn of(&mut self, record: &Record, speaker: Option<Component>, part: &mut Part) -> Meaning {
        if matches!(record.form, Form::Loose | Form::Gap) {
            return Meaning::default();
        }
        // A trace or a request line adds a row of its own.
        let &Record { severity, form, file, message, .. } = record;
        let may_repeat = severity != Severity::Info && record.dialect == Dialect::Klog && record.has_severity;
        if !may_repeat || message.starts_with("Trace[") || message.starts_with("\"HTTP\"") || !self.recent.is_awake() {
            return self.work_out(record, speaker, part);
        }
        let spent_quotas = self.quotas(&part.facts).iter().filter(|quota| quota.is_spent()).count();
        let circumstances =
            Circumstances { severity, form, speaker, has_heard_server: self.has_heard_server, spent_quotas };
        let question = Question { file, message, circumstances };
        self.recent.recall(&question).unwrap_or_else(|checksum| {
            let meaning = self.work_out(record, speaker, part);
            if part.facts.get(meaning.fact).role != Role::Trace {
                self.recent.remember(checksum, &question, meaning);
            }
            meaning
        })
    }

    pub fn quotas(&self, facts: &Facts) -> [Quota; 3] {
        [
            Quota { used: self.patterns.distinct, limit: limits::PATTERNS },
            Quota { used: self.distinct_errors, limit: limits::PATTERNS },
            Quota { used: facts.with_numbers, limit: limits::FACTS_WITH_NUMBERS },
        ]
    }

    fn work_out(&mut self, record: &Record, speaker: Option<Component>, part: &mut Part) -> Meaning {
        if let Some(event) = record.event {
            let clues = Clues { writer: Writer::Of(Component::Audit), basis: Basis::Logger, ..Clues::default() };
            return Meaning { fact: self.requests.event(event, part), clues, ..Meaning::default() };
        }
        if let Some(line) = RequestLine::parse(record.message).filter(|_| record.dialect == Dialect::Klog) {
            self.requests.line(&line, part);
        }
        let whole = quoting::unwrapped(record.message);
        // No fact may hold an echoed object, or a report would. kine logs its rows as info.
        let may_echo = record.severity != Severity::Info || matches!(record.dialect, Dialect::Logrus | Dialect::Bare);
        let message = if may_echo { echo::cut(&whole) } else { whole.as_ref().into() };
        let may_report_fault =
            !record.has_severity || record.severity != Severity::Info || logs_faults_as_info(record.file);
        let mut found = matcher::find(&message, record.dialect, may_report_fault);
        let is_trace = |found: &Found| found.rule.role == Role::Trace;
        let trace = found.as_ref().filter(|found| is_trace(found)).and_then(|_| trace::parse(&message));
        found.take_if(|found| is_trace(found) && trace.is_none());
        // Without a header, only the address shows whether gRPC's error is about etcd.
        let is_bare = record.dialect == Dialect::Bare;
        found.take_if(|it| is_bare && it.rule.has(Trait::StorageOutage) && errors::is_to_no_datastore(&message));
        let is_far_from_records = record.line > limits::LAST_WORDS_LINES && self.records(part) == 0;
        found.take_if(|it| is_bare && is_far_from_records && it.is_any_programs_exit());
        let is_known_end = |found: &Found| found.rule.role.ends_process() || found.rule.role == Role::Terminated;
        if record.severity == Severity::Fatal && !found.as_ref().is_some_and(is_known_end) {
            found = Some(matcher::fatal(&message));
        }
        let mut clues = self.clue_finder.clues(record, found.as_ref(), &message);
        if is_bare && found.is_none() && !line::is_stack(&message) {
            clues.basis = Basis::Printed;
        }
        self.has_heard_server |= clues.writer == Writer::APISERVER;
        let may_carry_error = self.may_carry_error(record, found.as_ref(), speaker, part);
        let error = if may_carry_error { self.error(record, &message, speaker, clues, part) } else { None };
        if let Some(found) = &mut found {
            rules::reread(&mut found.captured, found.rule, &message, speaker, clues.writer);
        }

        let fact = match (&found, &trace) {
            (Some(found), Some(trace)) if is_trace(found) => {
                if trace.is_request() {
                    self.requests.trace(trace, part);
                }
                operations::add(trace, found.captured, part)
            }
            (Some(found), _) if found.rule.kind.is_none() && found.captured.is_empty() => self.plain_fact(found, part),
            (Some(found), _) => part.facts.intern(&found.captured, &message),
            (None, _) if record.severity == Severity::Info => FactId::NOTHING,
            (None, _) => self.patterns.intern(record.file, &message, &mut part.facts),
        };
        Meaning { fact, error, clues, date: trace.and_then(|trace| trace.date) }
    }

    /// How many the file has had.
    fn records(&self, part: &Part) -> usize {
        self.records_before + part.entries.len()
    }

    /// The apiserver's own rules say all there is to say of most of its log, which so pays nothing for this.
    #[inline]
    fn may_carry_error(&self, record: &Record, found: Option<&Found>, speaker: Option<Component>, part: &Part) -> bool {
        let is_of_another = !self.has_heard_server || speaker.is_some();
        if record.severity == Severity::Info && (record.form == Form::Klog || record.dialect == Dialect::Etcd) {
            let is_short = is_of_another && self.records(part) < CLIENTS_RECORDS;
            let is_a_retry = matches!(record.file, "request.go" | "with_retry.go");
            return (is_short || is_a_retry) && found.is_none()
                || is_short && is_a_retry
                || speaker == Some(Component::Minikube);
        }
        let is_bare = record.dialect == Dialect::Bare;
        let leaves_it_open = |rule: &Rule| {
            rule.is_fallback
                || matches!(rule.role, Role::Exit | Role::Denied | Role::Repetition)
                || rule.kind.is_some() && is_of_another
                || is_bare && rule.role == Role::None
        };
        record.dialect != Dialect::Host
            && (is_bare || self.distinct_errors < limits::PATTERNS)
            && found.is_none_or(|found| leaves_it_open(found.rule))
    }

    fn error(
        &mut self,
        record: &Record,
        message: &str,
        speaker: Option<Component>,
        clues: Clues,
        part: &mut Part,
    ) -> Option<FactId> {
        let is_known = speaker.is_some()
            || clues.basis == Basis::Position && message.matches(": ").count() > 1
            || matches!(clues.writer, Writer::Of(writer) if writer.is_read());
        let error = errors::plain(message);
        let reading = errors::read(&error, if is_known { Carrier::ControlPlane } else { Carrier::Anyone })?;
        let is_info = record.severity == Severity::Info && record.dialect != Dialect::Bare;
        if is_info && reading.rule.has(Trait::NoFaultAsInfo) {
            return None;
        }
        let before = part.facts.len();
        let fact = part.facts.intern(&reading.captured, &error);
        self.distinct_errors += part.facts.len() - before;
        Some(fact)
    }

    fn plain_fact(&mut self, found: &Found, part: &mut Part) -> FactId {
        if self.plain_facts.is_empty() {
            self.plain_facts = vec![None; rules::RULES.len()];
        }
        *self.plain_facts[found.rule.index.index()].get_or_insert_with(|| part.facts.intern(&found.captured, ""))
    }
}

/// Failed health checks, and since 1.33 broken watches, are logged as info.
fn logs_faults_as_info(file: &str) -> bool {
    matches!(file, "healthz.go" | "reflector.go")
}
