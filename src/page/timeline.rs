//! The timeline's frame: the start-up's strip, the controls, the ruler and the label column.

use web_sys::Element;
use yew::prelude::*;

use super::{
    browser,
    hooks::{Same, use_answer, use_listener, use_resize},
    plot::{self, Plot},
    store::Handle,
};
use crate::{
    phrase, time,
    view::{
        keys::Command,
        state::{Action, State},
        timeline::{
            lanes::{Label, Lane},
            layout::{self, Slot},
            scene::SceneQuery,
        },
        viewpoint::Selection,
    },
};

/// Rows are drawn in steps of this many pixels around what is in view.
const MARGIN: u32 = 400;

#[derive(Properties, PartialEq)]
pub(super) struct TimelineProps {
    pub handle: Handle,
    pub state: Same<State>,
    pub run: Callback<Command>,
    pub drawn: Callback<()>,
}

#[component]
pub(super) fn Timeline(TimelineProps { handle, state, run, drawn }: &TimelineProps) -> Html {
    let overview = &handle.opened.overview;
    let lanes = use_node_ref();
    let area = use_node_ref();
    let ruler = use_node_ref();
    let top = use_state_eq(|| 0u32);
    let height = use_state_eq(|| 1_000);
    use_resize(&area, {
        let handle = handle.clone();
        Callback::from(move |(width, _)| handle.act(Action::Resize(width)))
    });
    use_resize(&lanes, {
        let height = height.setter();
        Callback::from(move |(_, now)| height.set(now))
    });
    use_listener(Some(&ruler), "wheel", plot::wheel(handle, &ruler));
    let visible = (top.saturating_sub(MARGIN), *top + *height + 2 * MARGIN);
    let room = (!state.is_spread).then_some(*height);
    let labels: Vec<_> = overview.labels.iter().collect();
    // The rows ask for all the height that they could use. What they get is then the room that there is.
    let wanted = layout::height(&layout::slots(&labels, &state.folded, None));
    use_effect_with((lanes.clone(), wanted), |(lanes, wanted)| {
        browser::set_pixels(lanes, "--wanted", (*wanted).into())
    });
    let slots = layout::slots(&labels, &state.folded, room);
    let is_current = |&row: &usize| !labels[row].is_head && is_selected(labels[row], &state.view.selection);
    let current = slots.iter().find(|slot| slot.rows.iter().any(is_current)).cloned();
    let query = (state.width > 0).then(|| SceneQuery { room, ..state.scene(visible) });
    let scene = use_answer(&handle.opened.client, query);
    use_effect_with((scene.is_some(), drawn.clone()), |(is_drawn, drawn)| {
        is_drawn.then(|| drawn.emit(())).unwrap_or_default()
    });
    let selected = scene.as_ref().map(|scene| (scene.answer.query.selected, scene.answer.selected_rows.clone()));
    use_effect_with((lanes.clone(), selected), |(lanes, selected)| {
        lanes.cast::<Element>().zip(selected.as_ref()).iter().for_each(|(lanes, (_, rows))| reveal(lanes, rows));
    });
    let onscroll =
        move |event: Event| top.set(event.target_unchecked_into::<Element>().scroll_top() as u32 / MARGIN * MARGIN);

    // Dragging the strip moves the window, and dragging the ruler selects a range.
    let whole = state.scale().axis(None, state.width.into());
    let move_window = {
        let handle = handle.clone();
        let state = state.clone();
        Callback::from(move |event: PointerEvent| {
            if let Some(x) = dragged_to(&event) {
                handle.act(Action::Centre(state.scale().axis(None, state.width.into()).time(x)));
            }
        })
    };
    let anchor = use_mut_ref(|| 0.0);
    let select_range = {
        let handle = handle.clone();
        let state = state.clone();
        Callback::from(move |event: PointerEvent| {
            let Some(x) = dragged_to(&event) else { return };
            if event.type_() == "pointerdown" {
                anchor.replace(x);
            }
            let from = *anchor.borrow();
            handle.act(Action::Range(
                ((x - from).abs() > 3.0).then(|| (state.axis().time_within(from), state.axis().time_within(x))),
            ));
        })
    };

    let control = |label: &'static str, text: &'static str, command: fn() -> Command| {
        html! {
            <button aria-label={label} title={label} onclick={run.reform(move |_| command())}>{text}</button>
        }
    };
    let select = {
        let handle = handle.clone();
        Callback::from(move |selection| handle.act(Action::Select(selection)))
    };
    let axis = state.axis();
    let when = |at| if overview.has_days { time::day_and_clock(at) } else { time::clock(at, 3) };
    html! {
        <section class="timeline" aria-label="Timeline">
            if let Some(strip) = scene.as_ref().and_then(|scene| scene.answer.start_up.as_ref()) {
                {plot::start_up(strip, &select)}
            }
            <div class="head">
                <div class="controls">
                    {control("Zoom out", "−", || Command::Do(Action::Zoom(None, 0.5)))}
                    {control("Zoom in", "+", || Command::Do(Action::Zoom(None, 2.0)))}
                    if state.view.selection.is_some() || state.view.filter.range.is_some() {
                        {control("Fit the selection", "Fit", || Command::FitSelection)}
                    }
                    if state.view.window.is_some() {
                        {control("Reset the zoom", "Reset", || Command::Do(Action::Reset))}
                    }
                    if !overview.scale.is_linear() {
                        <button title="Draw the long gaps between runs to scale" aria-pressed={state.view.linear.to_string()} onclick={handle.on(Action::ToggleLinear)}>{"Linear"}</button>
                    }
                </div>
                <svg class="ruler" aria-hidden="true" ref={ruler} onpointerdown={&select_range} onpointermove={select_range}>
                    {scene.as_ref().map(|scene| plot::ticks(&scene.answer))}
                    {state.view.filter.range.map(|(from, to)| plot::stripe("range", axis.x(from), axis.x(to)))}
                </svg>
                if let Some((from, to)) = state.view.window {
                    <svg class="strip" aria-hidden="true" onpointerdown={&move_window} onpointermove={move_window}>
                        {plot::stripe("window", whole.x(from), whole.x(to))}
                    </svg>
                }
            </div>
            <div class="lanes" ref={&lanes} {onscroll}>
                <Labels {handle} {slots} folded={state.folded.clone()} selection={state.view.selection.clone()} />
                <div class="area" ref={area}>
                    if let Some(scene) = scene {
                        <Plot {handle} state={state.clone()} {scene} {lanes} {current} />
                    }
                </div>
            </div>
            <div class="measure" role="status">
                if let Some((from, to)) = state.view.filter.range {
                    <span><strong>{phrase::duration(to - from)}</strong>{format!(" from {} to {}", when(from), when(to))}</span>
                    <button class="link" onclick={handle.on(Action::Fit((from, to)))}>{"Zoom to it"}</button>
                    <button class="link" onclick={handle.on(Action::Range(None))}>{"Clear the range"}</button>
                }
            </div>
            <Events {handle} />
        </section>
    }
}

/// Scrolls to the first of the rows that begin at these heights, unless one is in view.
fn reveal(lanes: &Element, rows: &[f64]) {
    let top = f64::from(lanes.scroll_top());
    let height = f64::from(lanes.client_height());
    if let Some(first) = rows.first().filter(|_| !rows.iter().any(|row| (top..top + height - 20.0).contains(row))) {
        lanes.set_scroll_top((first - height / 2.0) as i32);
    }
}

/// The pointer's x while its button is down. It keeps the pointer from the press on.
fn dragged_to(event: &PointerEvent) -> Option<f64> {
    let svg = event.target_dyn_into::<Element>()?.closest("svg").ok()??;
    if event.type_() == "pointerdown" {
        svg.set_pointer_capture(event.pointer_id()).ok()?;
    }
    svg.has_pointer_capture(event.pointer_id())
        .then(|| f64::from(event.client_x()) - svg.get_bounding_client_rect().left())
}

#[derive(Properties, PartialEq)]
struct LabelsProps {
    handle: Handle,
    slots: Vec<Slot>,
    folded: Vec<Lane>,
    selection: Option<Selection>,
}

fn is_selected(label: &Label, selection: &Option<Selection>) -> bool {
    label.selection.is_some() && label.selection == *selection
}

#[component]
fn Labels(LabelsProps { handle, slots, folded, selection }: &LabelsProps) -> Html {
    let labels: Vec<_> = handle.opened.overview.labels.iter().collect();
    let line = |slot: &Slot| {
        let label = labels[slot.rows[0]];
        let class = label_class(label, slot);
        let is_current = slot.rows.iter().any(|&row| is_selected(labels[row], selection)).to_string();
        let content = label_content(label, slot);
        let can_fold = label.is_head && labels.get(slot.rows[0] + 1).is_some_and(|next| !next.is_head);
        if can_fold {
            html! { <button {class} aria-expanded={(!folded.contains(&label.lane)).to_string()} onclick={handle.on(Action::Fold(label.lane))}>{content}</button> }
        } else if slot.rows.len() > 1 {
            html! { <button class="row shared" title="Give each installation its own row" aria-expanded="false" aria-current={is_current} onclick={handle.on(Action::Spread)}>{content}</button> }
        } else if label.is_head || label.selection.is_none() {
            html! { <div {class}>{content}</div> }
        } else {
            html! { <button {class} title={label.text.clone()} aria-current={is_current} onclick={handle.on(Action::Select(label.selection.clone()))}>{content}</button> }
        }
    };
    html! { <div class="labels" role="group" aria-label="Lanes" tabindex="0">{for slots.iter().map(line)}</div> }
}

pub(super) fn label_class(label: &Label, slot: &Slot) -> Classes {
    classes!(if label.is_head { "lane" } else { "row" }, slot.is_tall().then_some("tall"))
}

pub(super) fn label_content(label: &Label, slot: &Slot) -> Html {
    let swatch = label.swatch.map(|tone| html! { <svg class="swatch" aria-hidden="true"><rect class={tone.style().0} width="9" height="9" rx="2" /></svg> });
    let note = if slot.rows.len() > 1 { format!("+{}", slot.rows.len() - 1) } else { label.note.clone() };
    html! { <>{swatch}<span class="name">{&label.text}</span><span class="note">{note}</span></> }
}

#[derive(Properties, PartialEq)]
struct EventsProps {
    handle: Handle,
}

/// For a screen reader.
#[component]
fn Events(EventsProps { handle }: &EventsProps) -> Html {
    html! { <ol class="hidden" aria-label="The timeline's events">for event in &handle.opened.overview.events { <li>{event}</li> }</ol> }
}
