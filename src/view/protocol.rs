//! The messages between the page and its worker. Both come from one build, so the format has no versions.

use serde::{Deserialize, Serialize};

use super::{
    carried::{self, Carried},
    compare,
    detail::{self, Detail},
    export,
    filter::Counts,
    list::{self, Listing},
    overview::Overview,
    partial::Partial,
    search, shapes, story, table,
    timeline::scene,
    viewpoint::{Search, Selection},
};
use crate::{Refusal, model::EntryId, tell::sheet, time::Time};

/// The worker's first message. A cache can hand the page a worker from another build.
pub(crate) const BUILD: &str = match option_env!("KLOGLINE_BUILD") {
    Some(build) => build,
    None => env!("CARGO_PKG_VERSION"),
};

#[derive(Serialize, Deserialize)]
pub(crate) enum FromWorker {
    /// The part of the files that has been read, from 0 to 1.
    Progress(f64),
    /// What has been read of a large log so far.
    Partial(Box<Partial>),
    /// To the oldest request that has none yet.
    Answer(Answer),
    /// The log stays open, with something lost.
    Warning(Refusal),
    Panic(String),
}

/// A request, with the type of its answer.
pub(crate) trait Question: Into<Request> + Clone + PartialEq + 'static {
    type Answer: 'static;

    fn answer_in(answer: Answer) -> Option<Self::Answer>;
}

macro_rules! questions {
    ($($name:ident: $question:ty => $answer:ty,)*) => {
        #[derive(Serialize, Deserialize)]
        pub(crate) enum Request {
            $($name($question),)*
        }

        #[derive(Serialize, Deserialize)]
        pub(crate) enum Answer {
            $($name(Box<$answer>),)*
        }

        $(
            impl From<$question> for Request {
                fn from(question: $question) -> Self {
                    Self::$name(question)
                }
            }

            impl Question for $question {
                type Answer = $answer;

                fn answer_in(answer: Answer) -> Option<$answer> {
                    if let Answer::$name(answer) = answer { Some(*answer) } else { None }
                }
            }
        )*
    };
}

questions! {
    Project: ProjectFile => Result<usize, Refusal>,
    Open: Open => Result<Overview, Refusal>,
    Scene: scene::SceneQuery => scene::Scene,
    Lines: list::LinesQuery => list::Page,
    Count: list::Count => Counts,
    Shapes: shapes::ShapesQuery => shapes::Table,
    Story: story::StoryQuery => story::Story,
    Carry: carried::Pins => Vec<Carried>,
    Locate: Locate => Located,
    Detail: detail::DetailQuery => Detail,
    Search: Search => search::Progress,
    Seek: Seek => Option<Selection>,
    Requests: sheet::RequestsQuery => sheet::Sheet,
    Table: table::UnknownQuery => table::Table,
    Compare: compare::ComparisonQuery => compare::Screen,
    Comment: compare::Comment => Result<String, Refusal>,
    Show: compare::Show => Overview,
    Preview: export::Order<export::Options> => export::JobStep<export::Preview>,
    Export: export::Order<export::ExportQuery> => export::JobStep<Result<(), Refusal>>,
}

/// Puts it in force for the log that is opened next. The answer is the number of its rules.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ProjectFile {
    pub name: String,
    pub bytes: Vec<u8>,
    /// It stands beside the site's files, and so gives way to what a link's sender had.
    pub is_hosted: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Open {
    /// They travel beside the message.
    Files {
        /// Those of a log that had some of them.
        pins: Vec<Carried>,
        /// Of a partial timeline, if one is wanted.
        plot_width: Option<u32>,
    },
    Link(String),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Locate {
    pub listing: Listing,
    pub entry: EntryId,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Located {
    pub time: Time,
    /// Its number among the hits that pass the filter, from 1.
    pub hit: Option<usize>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seek {
    pub listing: Listing,
    pub from: Option<EntryId>,
    pub to: Target,
}

/// The flags say forwards.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Target {
    Mark(bool),
    Error(bool),
    Hit(bool),
    /// So many lines down the list.
    Rows(i32),
    Number(u32),
    Time(Time),
}
