//! What the page shows, worked out with no DOM.
//!
//! The worker holds a [`session::Session`] and answers the page's [`protocol::Request`]s with just what is on the
//! screen. The page holds a [`state::State`], and draws the answers.

pub(crate) mod carried;
pub(crate) mod compare;
pub(crate) mod detail;
mod entry;
pub(crate) mod export;
pub(crate) mod filter;
pub(crate) mod keys;
pub(crate) mod linked;
pub(crate) mod list;
pub(crate) mod message;
pub(crate) mod overview;
pub(crate) mod partial;
mod pattern;
pub(crate) mod protocol;
pub(crate) mod quote;
pub(crate) mod repeats;
pub(crate) mod requests;
pub(crate) mod search;
pub(crate) mod session;
pub(crate) mod shapes;
pub(crate) mod state;
pub(crate) mod story;
pub(crate) mod table;
mod terms;
pub(crate) mod timeline;
pub(crate) mod viewpoint;
