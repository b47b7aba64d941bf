//! The verdict and the cards under it.

use yew::prelude::*;

use super::{app::Dialog, hooks::Handle};
use crate::view::state::Action;

#[derive(Properties, PartialEq)]
pub(super) struct SummaryProps {
    pub handle: Handle,
    pub show: Callback<Option<Dialog>>,
}

#[component]
pub(super) fn Summary(SummaryProps { handle, show }: &SummaryProps) -> Html {
    let overview = &handle.opened.overview;
    html! {
        <section class="summary" aria-label="Summary">
            <h1 class={classes!("verdict", overview.level.name())}>
                <button title="Open the evidence" onclick={handle.on(Action::Select(overview.evidence.clone()))}>{&overview.verdict}</button>
            </h1>
            <p class="headline">{&overview.headline}</p>
            for warning in &overview.warnings {
                <p class="remark" role="alert">{warning}</p>
            }
            if overview.is_comparable {
                <p class="remark">
                    {"These logs each have their own start. "}
                    <button class="link" onclick={show.reform(|_| Some(Dialog::Compare))}>{"Compare the runs"}</button>
                </p>
            }
            if !overview.is_brief {
                <div class="cards">
                    for (title, text, selection) in &overview.cards {
                        <button onclick={handle.on(Action::Select(selection.clone()))}><span>{title}</span><strong>{text}</strong></button>
                    }
                </div>
            }
        </section>
    }
}
