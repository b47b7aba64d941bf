//! What tools and clients printed, alone or among the logs. It is a component of its own, and never an apiserver.

use crate::{
    model::{
        Component, Depth, Fact, FactId, Facts, Field, Form, Level, RecordId, Role, Source, Tag,
        part::{Basis, Clues, RawEntry, Writer},
        sparse::Errors,
    },
    rules::{self, Trait, kinds},
};

/// What a source's records show, before any is claimed.
#[derive(Clone, Copy, Default)]
struct Company {
    /// A part of the control plane wrote to it.
    has_component: bool,
    /// Another one than the apiserver did.
    has_others: bool,
    has_records: bool,
    has_klog: bool,
    /// It has an `Error:` that any program could have printed.
    has_stray_exit: bool,
    has_tool: bool,
    /// A prompt or a hint names the command that it is the output of.
    names_command: bool,
    /// A command ended with its error there.
    has_command: bool,
    has_claims: bool,
    /// The position of its last record, apart from what only bears on errors.
    last: usize,
}

impl Company {
    /// It logs its retries as the apiserver does, and then exits, with no record of klog's.
    fn is_etcdctl(self) -> bool {
        self.has_records && self.has_stray_exit && !self.has_klog && !self.has_others
    }
}

/// Gives the console the errors that no part of the control plane printed, each with the fact of its error.
#[inline(never)]
pub(super) fn claim(raw: &mut [RawEntry], errors: &Errors, sources: &[Source], facts: &Facts) {
    let mut companies = vec![Company::default(); sources.len()];
    if !errors.is_empty() {
        for (at, entry) in raw.iter().enumerate() {
            let company = &mut companies[entry.source.index()];
            let is_context =
                |&error| facts.get(error).depth() == Depth::Context && facts.get(error).role != Role::Ready;
            if entry.form.is_timed() || entry.form != Form::Gap && !errors.get(RecordId::at(at)).is_some_and(is_context)
            {
                company.last = at;
            }
            let is_typical = entry.clues.is_typical_fault && entry.form.is_timed() && !is_of_an_outsider(entry);
            company.has_component |= is_of_a_component(entry) || is_typical;
            company.has_others |= is_of_a_component(entry) && entry.clues.writer != Writer::APISERVER;
            company.has_records |= entry.form.is_timed();
            company.has_klog |= entry.form == Form::Klog;
            company.has_stray_exit |= entry.clues.basis == Basis::Position;
        }
    }
    for (record, &error) in errors.iter() {
        let entry = &raw[record.index()];
        let tool = facts.get(error).get(Field::Tool);
        let company = &mut companies[entry.source.index()];
        company.has_tool |= !tool.is_empty();
        company.has_command |= !entry.form.is_timed() && rules::errors::is_command(tool);
        company.names_command |= !facts.get(error).get(Field::Agent).is_empty();
    }
    // What only bears on errors goes with them.
    for is_context in [false, true] {
        for (record, &error) in
            errors.iter().filter(|&(_, &it)| (facts.get(it).depth() == Depth::Context) == is_context)
        {
            let entry = &mut raw[record.index()];
            let source = &sources[entry.source.index()];
            let company = &mut companies[entry.source.index()];
            let is_wanted = !is_context || company.has_claims || facts.get(error).role == Role::Ready;
            let is_past = facts.get(error).has(Trait::OnlyAsLastLine) && record.index() != company.last;
            if is_wanted && !is_past && is_consoles(entry, facts, facts.get(error), source, *company) {
                company.has_claims = true;
                entry.clues =
                    Clues { writer: Writer::Of(Component::Console), basis: Basis::Logger, ..Clues::default() };
                if !says_more(facts.get(entry.fact), facts.get(error)) {
                    entry.fact = error;
                }
            } else if entry.clues.basis == Basis::Printed && source.tag != Tag::Unnamed {
                entry.clues.basis = Basis::Content;
            }
        }
    }
}

/// A line that looked like an error, and turned out to be nobody's, may be anybody's words.
#[inline]
pub(super) fn let_go(entry: &mut RawEntry) {
    if entry.clues.basis == Basis::Printed {
        *entry = RawEntry { form: Form::Loose, fact: FactId::NOTHING, clues: Clues::default(), ..*entry };
    }
}

fn is_of_a_component(entry: &RawEntry) -> bool {
    matches!(entry.clues.writer, Writer::Of(component) if component.is_read())
}

/// An operator, or an add-on such as metrics-server.
fn is_of_an_outsider(entry: &RawEntry) -> bool {
    matches!(entry.clues.writer, Writer::Of(component) if !component.is_read())
}

fn is_consoles(entry: &RawEntry, facts: &Facts, error: &Fact, source: &Source, company: Company) -> bool {
    let own = facts.get(entry.fact);
    let tool = error.get(Field::Tool);
    let is_unknown = own.rule().is_none_or(|rule| rule.is_fallback || rule.role == Role::Repetition);
    let is_exact = error.depth() <= Depth::Exact && !error.has(Trait::AnyProgramPrints);
    match source.tag {
        Tag::Of(Component::Console) => true,
        Tag::Of(_) | Tag::Mixed(_) => false,
        Tag::Unnamed if source.in_archive => {
            // kubectl logs its tries above its error.
            let is_commands = if entry.form.is_timed() {
                company.has_command && !company.has_component && is_unknown
            } else {
                rules::errors::is_command(tool)
            };
            is_commands && !error.has(Trait::ExpectedInScripts)
        }
        Tag::Unnamed if entry.clues.basis == Basis::Printed || company.is_etcdctl() => true,
        Tag::Unnamed if company.names_command && !company.has_records && own.role == Role::Exit => true,
        Tag::Unnamed if is_of_a_component(entry) => !tool.is_empty() && !entry.form.is_timed(),
        Tag::Unnamed if !tool.is_empty() && (!entry.form.is_timed() || !company.has_component) => true,
        // To be the server's exit, `Error:` needs the server's words, or its records before it.
        Tag::Unnamed if own.role == Role::Exit && !entry.form.is_timed() => {
            is_exact
                || entry.clues.basis == Basis::Position && !company.has_records
                || entry.clues.basis == Basis::Logger && !company.has_component
        }
        Tag::Unnamed if !entry.form.is_timed() && is_exact && !is_fault(own) => true,
        Tag::Unnamed if company.has_component => {
            let is_tools = company.has_tool && entry.clues.basis == Basis::UnknownFile;
            is_unknown && (is_tools || !company.has_others && calls_the_apiserver_by_name(error))
        }
        Tag::Unnamed => {
            let is_exit = own.role == Role::Exit && (is_exact || entry.clues.basis == Basis::Logger);
            let is_throttled = error.kind() == Some(&kinds::CLIENT_THROTTLED);
            let is_open = is_unknown || is_exit || is_throttled || is_of_an_outsider(entry);
            is_open && error.depth() != Depth::Vague
        }
    }
}

/// The apiserver calls itself only by an address, or as localhost.
fn calls_the_apiserver_by_name(error: &Fact) -> bool {
    let address = error.get(Field::Address);
    error.kind() == Some(&kinds::APISERVER_UNREACHABLE)
        && address.starts_with(char::is_alphabetic)
        && !address.starts_with("localhost")
}

/// Whether a fault of the apiserver's that a client quotes is more than the reader of errors makes of it.
fn says_more(own: &Fact, error: &Fact) -> bool {
    is_fault(own) && error.depth() >= Depth::General && error.get(Field::Address).is_empty()
}

fn is_fault(fact: &Fact) -> bool {
    fact.rule().is_some_and(|rule| !rule.is_fallback && rule.kind.is_some_and(|kind| kind.level != Level::Routine))
}
