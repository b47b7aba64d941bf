//! The meanings of the latest warnings and errors. A storm repeats a few hundred to the letter.

use std::{hash::BuildHasher, ops::Range};

use foldhash::HashMap;

use super::meaning::Meaning;
use crate::{
    model::{Component, Form, Severity},
    text,
};

/// All is forgotten past this, so that it stays in the processor's cache.
const REMEMBERED_BYTES: usize = 256 << 10;

/// All that a meaning hangs on.
#[derive(Clone, Copy, Hash)]
pub(super) struct Question<'a> {
    pub file: &'a str,
    pub message: &'a str,
    pub circumstances: Circumstances,
}

#[derive(Clone, Copy, PartialEq, Hash)]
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
    by_hash: HashMap<u64, Answer>,
    texts: String,
}

struct Answer {
    file: Range<usize>,
    message: Range<usize>,
    circumstances: Circumstances,
    meaning: Meaning,
}

impl Recent {
    /// The meaning, or else the hash under which to remember it.
    pub fn recall(&self, question: &Question) -> Result<Meaning, u64> {
        let hash = self.by_hash.hasher().hash_one(question);
        let is_same = |answer: &&Answer| {
            answer.circumstances == question.circumstances
                && text::is_same(&self.texts[answer.file.clone()], question.file)
                && text::is_same(&self.texts[answer.message.clone()], question.message)
        };
        self.by_hash.get(&hash).filter(is_same).map(|answer| answer.meaning).ok_or(hash)
    }

    pub fn remember(&mut self, hash: u64, question: &Question, meaning: Meaning) {
        if self.texts.len() > REMEMBERED_BYTES {
            self.forget();
        }
        let [file, message] = [question.file, question.message].map(|text| {
            self.texts.push_str(text);
            self.texts.len() - text.len()..self.texts.len()
        });
        self.by_hash.insert(hash, Answer { file, message, circumstances: question.circumstances, meaning });
    }

    pub fn forget(&mut self) {
        self.by_hash.clear();
        self.texts.clear();
    }
}
