//! What the server's messages mean.
//!
//! A [`Rule`] is one declaration: patterns, meaning, advice and sample lines. Its [`Mark`] tells analysis which part
//! the message plays, and its [`Advice`] makes a finding of it with no further code. Rules match on message text,
//! never on line numbers, which move between patch releases. `docs/findings.md` is generated from them.

pub(crate) mod aggregated;
mod auth;
pub(crate) mod causes;
mod crd;
#[cfg(test)]
mod manual;
pub(crate) mod matcher;
mod noise;
mod pattern;
pub(crate) mod requests;
mod startup;
pub(crate) mod stop;
pub(crate) mod storage;
pub(crate) mod template;
pub(crate) mod unknown;
pub(crate) mod webhook;

use serde::{Deserialize, Serialize};

use crate::{
    record::values::Captured,
    time::{MINUTE, Time},
};

/// A position in [`all`], counted from 1.
pub(crate) type RuleId = u8;
pub(crate) const NONE: RuleId = 0;

const FAMILIES: [(&str, &[Rule]); 9] = [
    ("Start-up", startup::RULES),
    ("Stopping and failing", stop::RULES),
    ("CRDs", crd::RULES),
    ("Webhooks", webhook::RULES),
    ("Storage", storage::RULES),
    ("Aggregated APIs", aggregated::RULES),
    ("Authentication", auth::RULES),
    ("Requests and watches", requests::RULES),
    ("Harmless noise", noise::RULES),
];

/// By id. A rule too many for a [`RuleId`] fails to compile.
static ALL: [Option<&Rule>; RuleId::MAX as usize + 1] = {
    let (mut all, mut id, mut family, mut index) = ([None; RuleId::MAX as usize + 1], 1, 0, 0);
    while family < FAMILIES.len() {
        let rules = FAMILIES[family].1;
        all[id] = Some(&rules[index]);
        (family, index) = if index + 1 < rules.len() { (family, index + 1) } else { (family + 1, 0) };
        id += 1;
    }
    all
};

pub(crate) fn all() -> impl Iterator<Item = (RuleId, &'static Rule)> {
    (1..=RuleId::MAX).map_while(|id| Some((id, by_id(id)?)))
}

#[inline(always)]
pub(crate) fn by_id(id: RuleId) -> Option<&'static Rule> {
    ALL[usize::from(id)]
}

/// The first rule with this mark.
pub(crate) fn id_of(mark: Mark) -> RuleId {
    all().find(|(_, rule)| rule.mark == mark).map_or(NONE, |(id, _)| id)
}

pub(crate) struct Rule {
    /// Literal text between captures: `{subject}`, `{detail}`, `{note}`, `{error}` and the unnamed `{}`.
    ///
    /// A pattern matches at the start of a message, unless it begins with a capture: then it matches anywhere in a
    /// warning or error. `{error}` is not kept. It goes to `refine` and to the advice's table of causes.
    pub patterns: &'static [&'static str],
    /// Shown with every record that the rule matches.
    pub meaning: &'static str,
    /// Messages that this rule, and no other, must match, each with the subject that it must capture.
    pub samples: &'static [(&'static str, &'static str)],
    pub mark: Mark,
    pub advice: Option<&'static Advice>,
    /// Adjusts the captures, given `{error}`. It returns false if the rule does not apply after all.
    pub refine: Option<for<'a> fn(&mut Captured<'a>, &'a str) -> bool>,
    pub form: Form,
    /// The message only carries another error. The rule applies if no other knows that error.
    pub carrier: bool,
    /// No other component prints it.
    pub only_apiserver: bool,
}

const RULE: Rule = Rule {
    patterns: &[],
    meaning: "",
    samples: &[],
    mark: Mark::None,
    advice: None,
    refine: None,
    form: Form::Any,
    carrier: false,
    only_apiserver: false,
};

impl Rule {
    /// Whether a match is reason to take a stream for the apiserver's, although others print it too.
    pub fn suggests_apiserver(&self, message: &str) -> bool {
        match self.mark {
            Mark::Panic => message.contains("k8s.io/"),
            Mark::Trace => message.contains("url:/") || message.contains(" etcd3"),
            Mark::Exit | Mark::Group => true,
            _ => self.advice.is_some() && !self.carrier,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Any,
    /// Written past klog, or by a client such as kubectl.
    Headerless,
    Headed,
}

/// The part that a message plays in the story.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    None,
    /// Lines are missing here.
    Gap,
    /// Printed before `Version:`.
    Preamble,
    Flag,
    Advertise,
    Version,
    Plugins,
    Reconciler,
    Skipped,
    Serving,
    Starting,
    CacheWait,
    CacheSynced,
    /// An object that a first boot creates.
    FirstObject,
    Created,
    PriorityClasses,
    Endpoints,
    ReadyProbe,
    /// Printed only at `-v=2` or more.
    Verbose,
    Service,
    /// A controller stops. Some do so during start-up.
    Stopping,
    Shutdown,
    /// The process exits with an error.
    Exit,
    Panic,
    Group,
    FirstWrite,
    CrdName,
    Trace,
    FailedOpen,
    /// The error line that follows a call that failed open.
    FailedOpenAgain,
    FailedClosed,
    Denied,
    /// Another record has told of the same call.
    Echo,
}

impl Mark {
    pub fn ends_process(self) -> bool {
        matches!(self, Self::Exit | Self::Panic)
    }
}

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Level {
    Problem,
    Notice,
    Routine,
}

impl Level {
    pub fn name(self) -> &'static str {
        ["problem", "notice", "routine"][self as usize]
    }
}

/// What a finding says. Its texts are [`template`]s.
pub(crate) struct Advice {
    pub id: &'static str,
    pub level: Level,
    pub title: &'static str,
    pub impact: &'static str,
    pub cause: &'static str,
    /// What the log cannot tell.
    pub unknown: &'static str,
    pub next_step: &'static str,
    /// Read-only.
    pub command: &'static str,
    /// What the finding's count counts.
    pub unit: &'static str,
    /// Each occurrence prints several of the rules' messages, so the count is that of the most frequent one.
    pub printed_many_ways: bool,
    /// A silence shorter than this never ends an episode.
    pub pause: Time,
    /// More exact words for the errors that the table knows.
    pub causes: Option<&'static causes::Causes>,
    /// The advice that applies instead before this point of a start-up that reaches it, and during shutdown.
    pub harmless: Option<(Until, &'static Advice)>,
    /// The advice that applies instead once an episode has lasted for half a minute.
    pub lasting: Option<&'static Advice>,
}

const ADVICE: Advice = Advice {
    id: "",
    level: Level::Notice,
    title: "",
    impact: "",
    cause: "",
    unknown: "",
    next_step: "",
    command: "",
    unit: "record",
    printed_many_ways: false,
    pause: 5 * MINUTE,
    causes: None,
    harmless: None,
    lasting: None,
};

const ROUTINE: Advice =
    Advice { level: Level::Routine, impact: "None.", next_step: "Nothing to do.", pause: Time::MAX, ..ADVICE };

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Until {
    Serving,
    Ready,
}
