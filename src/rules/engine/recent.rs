//! The meanings of the latest warnings and errors. A storm repeats a few hundred to the letter.

use std::ops::Range;

use foldhash::HashMap;

use super::meaning::Meaning;
use crate::{
    model::{Component, Form, Severity, original},
    text,
};

/// All is forgotten past this, so that it stays in the processor's cache.
const REMEMBERED_BYTES: usize = 256 << 10;

/// Where few messages repeat, remembering only costs. It is then left for so many times as many as were tried.
const REST: usize = 30;

/// All that a meaning hangs on.
pub(super) struct Question<'a> {
    pub file: &'a str,
    pub message: &'a str,
    pub circumstances: Circumstances,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Circumstances {
    pub severity: Severity,
    pub form: Form,
    pub speaker: Option<Component>,
    pub has_heard_server: bool,
    /// How many of the file's quotas for facts have run out.
    pub spent_quotas: usize,
}

#[derive(Default)]
pub(super) struct Recent {
    by_checksum: HashMap<u32, Answer>,
    texts: String,
    /// Since all was last forgotten.
    hits: usize,
    /// So many more messages are not looked up.
    rest: usize,
}

struct Answer {
    file: Range<usize>,
    message: Range<usize>,
    circumstances: Circumstances,
    meaning: Meaning,
}

impl Recent {
    /// Whether the next message is worth looking up.
    pub fn is_awake(&mut self) -> bool {
        self.rest = self.rest.saturating_sub(1);
        self.rest == 0
    }

    /// The meaning, or else the checksum under which to remember it.
    pub fn recall(&mut self, question: &Question) -> Result<Meaning, u32> {
        let checksum = original::checksum(question.message.as_bytes());
        let is_same = |answer: &&Answer| {
            answer.circumstances == question.circumstances
                && text::is_same(&self.texts[answer.file.clone()], question.file)
                && text::is_same(&self.texts[answer.message.clone()], question.message)
        };
        let meaning = self.by_checksum.get(&checksum).filter(is_same).map(|answer| answer.meaning);
        self.hits += usize::from(meaning.is_some());
        meaning.ok_or(checksum)
    }

    pub fn remember(&mut self, checksum: u32, question: &Question, meaning: Meaning) {
        if self.texts.len() > REMEMBERED_BYTES {
            if self.hits < self.by_checksum.len() / 4 {
                self.rest = REST * self.by_checksum.len();
            }
            self.forget();
        }
        let [file, message] = [question.file, question.message].map(|text| {
            self.texts.push_str(text);
            self.texts.len() - text.len()..self.texts.len()
        });
        self.by_checksum.insert(checksum, Answer { file, message, circumstances: question.circumstances, meaning });
    }

    pub fn forget(&mut self) {
        self.by_checksum.clear();
        self.texts.clear();
        self.hits = 0;
    }
}
