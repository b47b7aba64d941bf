//! Reads a kube-apiserver log and says what happened.
//!
//! ```
//! let text = "I0413 21:10:58.225461       1 server.go:148] Version: v1.28.13\nError: open /pki/sa.key: no such file or directory";
//! let mut reader = klogline::Reader::new();
//! reader.read("apiserver.log", text.as_bytes())?;
//! let log = reader.finish()?;
//! assert_eq!(log.verdict(), "The server did not start: the file /pki/sa.key is missing.");
//! # Ok::<(), klogline::Refusal>(())
//! ```
//!
//! Data flows one way: `input` makes lines of files, `record` makes records of lines, `rules` make facts of records,
//! `analysis` makes a [`Log`] of those, and `tell` puts it into words. `reader` wires them together, and `model` is what
//! they hand on. `share`, `report` and `view` read the log. Only `worker` and `page` touch a browser, and only `cli` a
//! terminal. `docs/architecture.md` has the rest.

#![warn(missing_docs)]
// Each program uses a part of the library. Dead code shows in the native build with all features, which has them all.
#![cfg_attr(any(not(feature = "web"), target_arch = "wasm32"), allow(dead_code))]

mod analysis;
#[cfg(not(target_arch = "wasm32"))]
mod cli;
mod cores;
#[cfg(not(target_arch = "wasm32"))]
mod follow;
mod input;
mod limits;
mod literals;
mod model;
#[cfg(feature = "web")]
mod page;
mod phrase;
mod project;
mod reader;
mod record;
mod refusal;
mod report;
mod rules;
mod share;
mod syntax;
mod tell;
#[cfg(test)]
mod testing;
mod text;
mod time;
mod view;
#[cfg(feature = "web")]
mod worker;

pub use analysis::Log;
pub use reader::Reader;
pub use refusal::Refusal;

/// The `main` functions of this package's programs. They are no part of the library's interface.
#[doc(hidden)]
pub mod programs {
    #[cfg(not(target_arch = "wasm32"))]
    pub use crate::cli::run as cli;
    #[cfg(feature = "web")]
    pub use crate::{page::run as page, worker::run as worker};

    /// What the fuzzer tries besides the library's interface.
    #[cfg(fuzzing)]
    pub mod fuzz {
        use crate::share::{Choices, Extract, Outgoing, Part, Records, link, redact::Redactor};

        pub fn open_link(link: &str) {
            let _ = link::open(link);
        }

        pub fn open_report(bytes: &[u8]) {
            let _ = crate::report::compare::saved::read("fuzz", bytes);
        }

        pub fn redact(bytes: &[u8]) {
            let mut reader = crate::Reader::keeping_text();
            let Ok(log) = reader.read("fuzz", bytes).and_then(|()| reader.finish()) else { return };
            let redactor = Redactor::new(&log, &[]);
            let records = Records::new(&log, Some(&redactor));
            let mut extract = Extract::new(records, Part::default());
            while extract.next_piece(records).is_some() {}
            let _ = Outgoing::of(&log, Some(&redactor), Choices::default()).map(|outgoing| outgoing.to_json());
        }
    }
}
