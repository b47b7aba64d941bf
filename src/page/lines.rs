//! The rows of the log list that are on the screen.

use yew::prelude::*;

use super::{
    browser,
    hooks::{Answered, Same},
    store::Handle,
};
use crate::{
    model::{EntryId, Severity},
    phrase,
    view::{
        list::{Line, LinesQuery},
        message::{Part, Piece},
        repeats::Repeated,
        state::Action,
        viewpoint::{Selection, Topic},
    },
};

#[derive(Properties, PartialEq)]
pub(super) struct LinesProps {
    pub handle: Handle,
    pub page: Same<Answered<LinesQuery>>,
    pub focus: Option<EntryId>,
}

#[component]
pub(super) fn Lines(LinesProps { handle, page, focus }: &LinesProps) -> Html {
    let Answered { question: query, answer: page } = &**page;
    let widest = page.lines.iter().map(|line| line.number.to_string().len()).max().unwrap_or(0).max(3);
    let repeats = |entry: EntryId, Repeated { count, worst }| {
        let is_open = query.listing.opened.as_ref().is_some_and(|opened| opened.contains(&entry));
        let onclick = handle.on(Action::ToggleRepeatsOf(entry)).reform(|event: MouseEvent| event.stop_propagation());
        html! {
            <span class={classes!("repeats", is_open.then_some("open"))} title={if is_open { "Fold its repeats" } else { "List its repeats" }} {onclick}>
                {format!("×{}", phrase::number(count as usize))}{worst.map(|worst| format!(", up to {}", phrase::duration(worst)))}
            </span>
        }
    };
    let row = |(position, line): (u32, &Line)| {
        let handle = handle.clone();
        let entry = line.entry;
        // Marking text to copy it is no click on the line.
        let onclick = move |_| {
            if gloo::utils::window().get_selection().ok().flatten().is_none_or(|marked| marked.is_collapsed()) {
                handle.act(Action::Select(Some(Selection { entry, topic: Topic::Record })));
                browser::scroll_to("panel");
            }
        };
        html! {
            <div key={entry.0} id={format!("entry-{}", entry.0)} class={classes!("line", line.is_faint.then_some("context"))} role="option" {onclick}
                aria-selected={(*focus == Some(entry)).to_string()} aria-posinset={(position + 1).to_string()} aria-setsize={page.total.to_string()}>
                <span class="number">{format!("{:>widest$}", line.number)}</span>
                <span class="clock" title={format!("{} {}", line.elapsed, line.location)}>{&line.clock}</span>
                <span class="elapsed">{&line.elapsed}</span>
                <span class={classes!("severity", line.severity.map(Severity::name))}>{line.severity.map(|it| it.letter().to_string())}</span>
                if let Some(component) = line.component { <span class="component">{component.in_short()}</span> }
                if !line.source.is_empty() { <span class="source" title={line.source.clone()}>{&line.source}</span> }
                <span class="location" title={line.location.clone()}>{&line.location}</span>
                <span class="message">{for line.message.iter().map(|it| part(it, query))}</span>
                {line.repeats.map(|repeated| repeats(entry, repeated))}
            </div>
        }
    };
    html! { <div class={classes!("lines", handle.opened.overview.has_days.then_some("dated"))}>{for (page.first..).zip(&page.lines).map(row)}</div> }
}

fn part(part: &Part, query: &LinesQuery) -> Html {
    let piece = |piece: &Piece| {
        let text = if query.wraps { piece.text.clone() } else { piece.text.replace(['\n', '\t', '\r'], " ") };
        if piece.is_hit {
            html! { <mark>{text}</mark> }
        } else {
            text.into()
        }
    };
    html! { <span class={<&str>::from(part.role)}><span>{for part.pieces.iter().map(piece)}</span></span> }
}
