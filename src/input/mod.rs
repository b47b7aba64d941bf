//! Files to lines, whatever form they come in. It knows no message.
//!
//! A line goes through a row of stages. Each hands it to the next, and knows none of those before it.
//!
//! | Stage | Takes | Gives |
//! | --- | --- | --- |
//! | [`files`] | Files, folders and archives | The bytes of each text in them |
//! | [`text`] | Bytes | Text, with enough of it ahead to judge by |
//! | [`cut`] | Text | Numbered lines, and the rows of exports |
//! | [`mend`] | Lines | Whole lines, repaired and oldest first |
//! | [`peel`] | Lines and rows | What is inside their wrappers, with its origin |
//! | [`route`] | Those lines | Each to its source at the [`LineRecipient`] |
//!
//! [`objects`] takes the cluster's state out of the text at the third stage. The other modules serve several stages.
//! A file may change its form anywhere, so nothing that its beginning shows is taken to hold for the rest.
//!
//! The command line reads a long text in segments, side by side. For that, each stage from the third on can `fork`,
//! tell whether it `can_join` a fork that has read its segment, and `join` it. A stage's new field must be weighed there.
//!
//! Text is pushed, because a browser's stream cannot be waited for. Only what a library reads is pulled: archives,
//! compressed files and JSON documents.

// The stages, in their order.
pub(crate) mod files;

mod text;

mod cut;

mod mend;

mod peel;

mod route;

// What they share.
mod codec;
mod fields;
mod line;
mod loss;
mod objects;
mod order;
mod prefix;
mod repair;
mod section;
mod sink;
mod split;

#[cfg(feature = "web")]
pub(crate) use self::cut::SAMPLE_BYTES;
pub(crate) use self::sink::{LineRecipient, Sink};
