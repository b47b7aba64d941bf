//! The log as JSON, Markdown and terminal text.
//!
//! Every text that came from the log passes through a [`Clean`], which redacts it or not.

mod json;
mod markdown;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod text;

use crate::Log;

pub(crate) type Clean<'a> = &'a dyn Fn(&str) -> String;

pub(crate) use self::{json::report as json, markdown::report as markdown};
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use self::json::comparison as comparison_json;

impl Log {
    /// The report that `docs/report.md` describes. It is not redacted.
    pub fn to_json(&self) -> String {
        json(self, None)
    }

    /// A summary to paste into a bug report. It is not redacted, and its wording may change between releases.
    pub fn to_markdown(&self) -> String {
        markdown(self, &str::to_owned)
    }
}
