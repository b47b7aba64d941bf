//! What a finding's facts name, gathered once. A storm has thousands of facts, and each sentence about it asks.

use indexmap::IndexSet;

use super::{Detected, Finding};
use crate::{
    analysis::Log,
    model::{Fact, FactId, Field},
};

pub(crate) struct Mentions {
    /// The first to have each field.
    firsts: Vec<FactId>,
    pub resources: Vec<String>,
    pub addresses: Vec<String>,
    pub checks: Vec<String>,
}

impl Finding {
    /// Only for a finding that analysis has done with.
    pub fn mentions(&self, log: &Log) -> &Mentions {
        self.mentions.get_or_init(|| {
            let facts = &log.entries.facts;
            let mut fields = IndexSet::<Field, foldhash::fast::RandomState>::default();
            let adds_a_field = |&id: &FactId| {
                let before = fields.len();
                fields.extend(facts.get(id).values().map(|(field, _)| field));
                fields.len() > before
            };
            let distinct = |field| {
                let values = self.facts.iter().flat_map(|&id| facts.get(id).get(field).split(','));
                let values: IndexSet<_, foldhash::fast::RandomState> = values.filter(|it| !it.is_empty()).collect();
                values.into_iter().map(String::from).collect()
            };
            Mentions {
                firsts: self.deciding.iter().chain(&self.facts).copied().filter(adds_a_field).collect(),
                resources: distinct(Field::Resource),
                addresses: distinct(Field::Address),
                checks: distinct(Field::Checks),
            }
        })
    }

    /// As [`Self::each_fact`], without those whose fields an earlier one has too.
    pub fn telling_facts<'a>(&'a self, log: &'a Log) -> impl Iterator<Item = &'a Fact> {
        let own = if let Detected::InObjects(fault) = &self.detected { Some(&fault.names) } else { None };
        own.into_iter().chain(self.mentions(log).firsts.iter().map(|&fact| log.entries.facts.get(fact)))
    }
}
