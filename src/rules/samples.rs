//! Tries the catalogue's samples.

use serde_json::{Map, Value};

use super::{
    RULES, Rule,
    engine::matcher,
    errors::{self, Carrier},
};
use crate::{
    model::{Cause, Dialect, Field, RuleId},
    record::logged::Logged,
    syntax::quoting,
};

/// A line that one rule, and no other, must match.
pub(crate) struct Sample {
    rule: RuleId,
    /// `path:line`
    pub location: &'static str,
    pub line: &'static str,
    cause: Option<Cause>,
    fields: &'static [(Field, &'static str)],
}

pub(crate) static SAMPLES: &[Sample] = include!(concat!(env!("OUT_DIR"), "/samples.rs"));

impl Sample {
    pub fn rule(&self) -> &'static Rule {
        &RULES[self.rule.index()]
    }

    pub fn find(&self) -> Option<matcher::Found<'static>> {
        matcher::find(self.line, self.rule().dialects[0], true)
    }

    fn mistake(&self) -> Option<String> {
        let say = |what: String| Some(format!("{}: {what}", self.location));
        let plain = errors::plain(self.line);
        let mut matches = Vec::new();
        if self.rule().is_error() {
            matches.extend(errors::read(&plain, Carrier::ControlPlane).map(|it| (it.rule, it.captured)));
        } else if let Some(found) = self.find() {
            let rivals = found.rivals(self.line, self.rule().dialects[0]);
            matches.extend([found].into_iter().chain(rivals).map(|it| (it.rule, it.captured)));
        }
        let Some(&(_, captured)) = matches.first() else { return say("no message matches this sample".into()) };
        if let Some((other, _)) = matches.iter().find(|(rule, _)| rule.index != self.rule) {
            return say(format!("`{}` matches this sample of `{}`", other.id, self.rule().id));
        }
        if let Some(cause) = self.cause.filter(|&cause| captured.cause != Some(cause)) {
            let given = captured.cause.map_or("", Cause::name);
            return say(format!("the sample's cause is {given:?}, not {:?}", cause.name()));
        }
        let &(field, value) = self.fields.iter().find(|&&(field, value)| captured.get(field) != value)?;
        say(format!("the sample's {} is {:?}, not {value:?}", <&str>::from(field), captured.get(field)))
    }

    /// The members of the JSON record that its logger would write, if that has such a format.
    fn as_json(&self) -> Option<Vec<(String, Value)>> {
        let logger = match self.rule().dialects[0] {
            Dialect::Klog => ("v".into(), 0.into()),
            // Only its text format has values inside a message.
            Dialect::Etcd if !self.line.starts_with('"') && self.line.contains('"') => return None,
            Dialect::Etcd => ("level".into(), "warn".into()),
            _ => return None,
        };
        let text = if self.line.starts_with('"') { quoting::value(self.line).0 } else { self.line.into() };
        let own =
            [("ts".into(), 1.7e12.into()), ("caller".into(), "a.go:1".into()), ("msg".into(), text.into()), logger];
        let pairs = quoting::fields(self.line).into_iter().map(|(key, value)| {
            (key.to_owned(), serde_json::from_str(&value).unwrap_or_else(|_| Value::from(value.as_ref())))
        });
        Some(own.into_iter().chain(pairs).collect())
    }
}

#[test]
fn each_sample_matches_its_own_message_alone_and_yields_its_facts() {
    let mistakes: Vec<_> = SAMPLES.iter().filter_map(Sample::mistake).collect();
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

#[test]
fn each_pattern_is_the_one_that_matches_a_sample() {
    for rule in RULES.iter().filter(|rule| !rule.is_error()) {
        let samples: Vec<_> = SAMPLES.iter().filter(|sample| sample.rule == rule.index).collect();
        for pattern in rule.patterns {
            let has_sample = samples.iter().filter_map(|sample| sample.find()).any(|found| found.is_by(pattern));
            assert!(has_sample, "{}: no sample is for the pattern {pattern}", samples[0].location);
        }
    }
}

#[test]
fn a_wrong_sample_is_named_by_its_file_and_line() {
    let rule = RULES.iter().find(|rule| rule.id == "etcd.slow_sync").unwrap().index;
    let mistake = |line, cause, fields| Sample { rule, location: "a.toml:7", line, cause, fields }.mistake().unwrap();
    let slow = "sync duration of 2.5s, expected less than 1s";
    assert_eq!(mistake("sync took long", None, &[]), "a.toml:7: no message matches this sample");
    assert_eq!(
        mistake("etcd Version: 3", None, &[]),
        "a.toml:7: `etcd.starting` matches this sample of `etcd.slow_sync`"
    );
    assert_eq!(mistake(slow, Some(Cause::Dns), &[]), r#"a.toml:7: the sample's cause is "", not "dns""#);
    assert_eq!(mistake(slow, None, &[(Field::Seconds, "3")]), r#"a.toml:7: the sample's seconds is "2.5", not "3""#);
}

#[test]
fn a_shippers_extra_key_does_not_change_which_rule_matches() {
    let rule_of = |members: &[(String, Value)]| {
        let line = Value::Object(Map::from_iter(members.iter().cloned())).to_string();
        let record = Logged::parse_with(&line, matcher::keys_of)?;
        Some(matcher::find(&record.message, record.dialect, true)?.rule.id)
    };
    let mut tried = 0;
    let mut wrong = Vec::new();
    for sample in SAMPLES {
        let Some(members) = sample.as_json().filter(|it| rule_of(it) == Some(sample.rule().id)) else { continue };
        tried += 1;
        // After the time, after the logger's own members, and at the end.
        for at in [1, 4, members.len()] {
            let mut shipped = members.clone();
            shipped.insert(at, ("fleet".into(), "blue".into()));
            if rule_of(&shipped) != Some(sample.rule().id) {
                wrong.push(format!("{}: with a key at {at}, it is {:?}", sample.location, rule_of(&shipped)));
            }
        }
    }
    assert!(tried > 300 && wrong.is_empty(), "of {tried}:\n{}", wrong.join("\n"));
}

/// An error has many wordings, which differ in little else. Each is tried with made-up values.
#[test]
fn no_pattern_of_an_error_is_hidden_by_another_message() {
    let mut hidden = Vec::new();
    let is_plain = |rule: &&Rule| rule.hook.is_none() && rule.only_if.iter().all(|guard| guard.field.is_none());
    for rule in
        RULES.iter().filter(|rule| rule.is_error() && rule.kind.is_none_or(|it| it.causes.is_none())).filter(is_plain)
    {
        let needed: Vec<_> = rule.only_if.iter().map(|guard| guard.words[0]).collect();
        for pattern in rule.patterns {
            let words: Vec<_> = pattern.split(['{', '}']).step_by(2).collect();
            let error = format!("x {} {}", words.join("value"), needed.join(" "));
            let read_as = errors::read(&error, Carrier::ControlPlane).and_then(|reading| reading.rule.kind);
            if read_as.map(|kind| kind.id) != rule.kind.map(|kind| kind.id) {
                hidden.push(format!("{}: {pattern} is read as {:?}", rule.id, read_as.map(|kind| kind.id)));
            }
        }
    }
    assert!(hidden.is_empty(), "{}", hidden.join("\n"));
}

#[test]
fn a_storm_of_any_message_makes_few_facts_whatever_its_ports_and_ids() {
    use crate::{limits, model::Facts};
    let endings = [
        "read tcp 10.0.0.1:#->10.244.1.5:9443: read: connection reset by peer",
        "tls: bad record # from 10.0.0.1:#",
        "request 5f0c#-f360-4bbf-956c-3bbef47debb9 was dropped",
    ];
    let mut unbounded = Vec::new();
    for sample in SAMPLES.iter().filter(|it| it.rule().kind.is_some() && it.rule().dialects[0] == Dialect::Klog) {
        let lead = sample.line.rsplit_once(": ").map_or(sample.line, |(lead, _)| lead);
        for ending in endings {
            let mut facts = Facts::default();
            facts.with_numbers = limits::FACTS_WITH_NUMBERS;
            for number in 40_000..40_004 {
                let message = format!("{lead}: {}", ending.replace('#', &number.to_string()));
                let found = matcher::find(&message, Dialect::Klog, true).filter(|it| it.rule.index == sample.rule);
                found.map(|found| facts.intern(&found.captured, ""));
            }
            // Where the ending has taken the place of a name or a date, the line is none that a server writes.
            let is_name =
                |(field, value): (Field, &str)| field == Field::Value || value.contains(&format!(": {}", &ending[..4]));
            if let Some(fact) = facts.iter().nth(2).filter(|fact| !fact.values().any(is_name)) {
                unbounded.push(format!("{}: {:?}", sample.location, fact.values().collect::<Vec<_>>()));
            }
        }
    }
    assert_eq!(unbounded, [""; 0]);
}
