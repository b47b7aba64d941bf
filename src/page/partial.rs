//! The timeline of what has been read of a large log, until the whole takes its place.

use gloo::utils::document_element;
use yew::prelude::*;

use super::{browser, hooks::Same, plot, timeline};
use crate::view::{partial::Partial, timeline::layout::Slot};

/// What a plot gets of the window. Its labels take the rest.
pub(super) fn plot_width() -> u32 {
    let window = document_element().client_width().max(320) as u32;
    window - (window / 5).clamp(134, 320)
}

#[derive(Properties, PartialEq)]
pub(super) struct PartialProps {
    pub partial: Same<Partial>,
}

#[component]
pub(super) fn PartialTimeline(PartialProps { partial }: &PartialProps) -> Html {
    let Partial { title, labels, slots, scene } = &**partial;
    let root = use_node_ref();
    use_effect_with((root.clone(), scene.query.width), |(root, width)| {
        browser::set_pixels(root, "--plot", (*width).into())
    });
    let label = |slot: &Slot| {
        let label = &labels[slot.rows[0]];
        html! { <div class={timeline::label_class(label, slot)}>{timeline::label_content(label, slot)}</div> }
    };
    html! {
        <div class="partial" ref={root}>
            <section class="summary" aria-label="Summary">
                <div class="verdict">
                    <h1><span class="badge">{"Partial"}</span>{" "}{title}</h1>
                    <p>{"Counts and lengths are of this part only. There is no verdict until all of it is read."}</p>
                </div>
            </section>
            <section class="timeline" aria-label="Partial timeline">
                if let Some(strip) = &scene.start_up {
                    {plot::start_up(strip, &Callback::noop())}
                }
                <div class="head"><span /><svg class="ruler" aria-hidden="true">{plot::ticks(scene)}</svg></div>
                <div class="lanes">
                    <div class="labels">{for slots.iter().map(label)}</div>
                    <svg class="plot" height={plot::pixels(scene.height)} role="img" aria-label="The timeline so far">{plot::scene(scene)}</svg>
                </div>
            </section>
        </div>
    }
}
