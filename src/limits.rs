//! How much input is read. `docs/inputs.md` states these figures to users.

const MIB: usize = 1 << 20;

/// Text of all files together, after unpacking.
pub(crate) const TOTAL_BYTES: u64 = 5 << 30;
/// Text that is held in memory, to be shown or because it is newest first. With its index it fits a wasm module.
pub(crate) const HELD_BYTES: u64 = 2 << 30;
/// A larger file's text is not held, and is read again on demand. A smaller one can go on growing while it is open.
pub(crate) const KEPT_FILE_BYTES: u64 = 64 << 20;
/// Text that is held only so that a report can quote it. Past half of it, only the first record of each fact is.
pub(crate) const HELD_FOR_QUOTES_BYTES: u64 = 128 << 20;
/// Of one record that a report quotes.
pub(crate) const QUOTED_BYTES: usize = 2_000;
/// A project's file, and each text in it.
pub(crate) const PROJECT_BYTES: usize = 256 << 10;
pub(crate) const PROJECT_TEXT_CHARS: usize = 1_000;
/// Entries of all files together.
pub(crate) const ENTRIES: usize = 30_000_000;
/// One record with its continuation lines, one line that holds no record, or one row of an export.
pub(crate) const RECORD_BYTES: usize = 16 * MIB;
/// Members of all archives together.
pub(crate) const MEMBERS: usize = 100_000;
/// Archives and compressed files inside each other. A tar.gz is two.
pub(crate) const NESTING: usize = 6;
/// A zip that arrives through a pipe or inside another archive, and so has to be held in memory.
pub(crate) const BUFFERED_ZIP_BYTES: u64 = 512 << 20;
/// The window of xz or zstd, which is held in memory. `xz -9` and `zstd --ultra -22` fit.
pub(crate) const WINDOW_BYTES: u32 = 128 << 20;
/// Arrays and objects inside each other in a JSON export.
pub(crate) const JSON_DEPTH: usize = 64;
/// One object of the cluster, as YAML, JSON or a description. A larger one is skipped.
pub(crate) const OBJECT_BYTES: usize = 8 * MIB;
/// What is kept of all objects together, and the files that it comes from. Later objects are skipped.
pub(crate) const STATEMENT_BYTES: usize = 64 * MIB;
pub(crate) const OBJECT_FILES: usize = 5_000;
/// Files, pods and containers that hold records.
pub(crate) const SOURCES: usize = 10_000;
/// The log inside a link or a saved page, after unpacking.
pub(crate) const SHARED_BYTES: usize = 256 * MIB;
/// The log of which the page makes a link. No more packs into one that a browser opens.
pub(crate) const LINKED_BYTES: usize = 16 * MIB;
/// A JSON report that is read back for a comparison, after unpacking.
pub(crate) const REPORT_BYTES: u64 = 256 << 20;
/// Slow requests that the report lists one by one. The slowest are kept.
pub(crate) const SLOW_REQUESTS: usize = 10_000;
/// Clients that the report lists, the busiest first.
pub(crate) const CLIENTS: usize = 10_000;
/// Requests that the report lists for one webhook, and changes for one API group. The first are kept.
pub(crate) const LISTED_REQUESTS: usize = 1_000;
/// Rows of requests that the page saves as CSV. The command line has no limit.
pub(crate) const SAVED_ROWS: usize = 500_000;
/// Distinct patterns of unknown warnings and errors. Later ones are grouped by their place in the source code.
pub(crate) const PATTERNS: usize = 2_000;
/// Distinct errors of one file that are quoted with their ports, addresses and ids. Later ones are quoted without.
pub(crate) const FACTS_WITH_NUMBERS: usize = 1_000;
/// Info records that no rule knows, in each log of another component than the apiserver. Later ones are only counted.
pub(crate) const UNKNOWN_INFO: usize = 20_000;
/// An `Error:` or a `panic:` that stands alone is read as the server's only this near a file's beginning.
pub(crate) const LAST_WORDS_LINES: u32 = 30;
/// What the reader adds to the story.
pub(crate) const PINS: usize = 100;
pub(crate) const NOTE_CHARS: usize = 500;
