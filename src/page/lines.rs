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
    let row = |(position, line): (u32, &Line)| {
        let is_open = query.listing.opened.as_ref().is_some_and(|opened| opened.contains(&line.entry));
        html! {
            <Row key={line.entry.0} {handle} line={line.clone()} {position} total={page.total} {widest} wraps={query.wraps}
                is_selected={*focus == Some(line.entry)} {is_open} />
        }
    };
    html! { <div class={classes!("lines", handle.opened.overview.has_days.then_some("dated"))}>{for (page.first..).zip(&page.lines).map(row)}</div> }
}

#[derive(Properties, PartialEq)]
struct RowProps {
    handle: Handle,
    line: Line,
    position: u32,
    total: u32,
    /// The digits of the longest line number on the screen.
    widest: usize,
    wraps: bool,
    is_selected: bool,
    /// Its repeats are listed.
    is_open: bool,
}

/// One that stays on the screen as the list scrolls is neither built nor laid out again.
#[component]
fn Row(&RowProps { ref handle, ref line, position, total, widest, wraps, is_selected, is_open }: &RowProps) -> Html {
    let entry = line.entry;
    let repeats = |Repeated { count, worst }| {
        let onclick = handle.on(Action::ToggleRepeatsOf(entry)).reform(|event: MouseEvent| event.stop_propagation());
        html! {
            <span class={classes!("repeats", is_open.then_some("open"))} title={if is_open { "Fold its repeats" } else { "List its repeats" }} {onclick}>
                {format!("×{}", phrase::number(count as usize))}{worst.map(|worst| format!(", up to {}", phrase::duration(worst)))}
            </span>
        }
    };
    let handle = handle.clone();
    // Marking text to copy it is no click on the line.
    let onclick = move |_| {
        if gloo::utils::window().get_selection().ok().flatten().is_none_or(|marked| marked.is_collapsed()) {
            handle.act(Action::Select(Some(Selection { entry, topic: Topic::Record })));
            browser::scroll_to("panel");
        }
    };
    html! {
        <div id={format!("entry-{}", entry.0)} class={classes!("line", line.is_faint.then_some("context"))} role="option" {onclick}
            aria-selected={is_selected.to_string()} aria-posinset={(position + 1).to_string()} aria-setsize={total.to_string()}>
            <span class="number">{format!("{:>widest$}", line.number)}</span>
            <span class="clock" title={format!("{} {}", line.elapsed, line.location)}>{&line.clock}</span>
            <span class="elapsed">{&line.elapsed}</span>
            <span class={classes!("severity", line.severity.map(Severity::name))}>{line.severity.map(|it| it.letter().to_string())}</span>
            if let Some(component) = line.component { <span class="component">{component.in_short()}</span> }
            if !line.source.is_empty() { <span class="source" title={line.source.clone()}>{&line.source}</span> }
            <span class="location" title={line.location.clone()}>{&line.location}</span>
            <span class="message">{for line.message.iter().map(|it| part(it, wraps))}</span>
            {line.repeats.map(repeats)}
        </div>
    }
}

fn part(part: &Part, wraps: bool) -> Html {
    let piece = |piece: &Piece| {
        let text = if wraps { piece.text.clone() } else { piece.text.replace(['\n', '\t', '\r'], " ") };
        if piece.is_hit {
            html! { <mark>{text}</mark> }
        } else {
            text.into()
        }
    };
    html! { <span class={<&str>::from(part.role)}><span>{for part.pieces.iter().map(piece)}</span></span> }
}
