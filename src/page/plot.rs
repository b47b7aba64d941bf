//! The timeline's picture, and the pointer on it: hover, click, drag, wheel and pinch.

use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::Element;
use yew::prelude::*;

use super::{
    browser,
    hooks::{Answered, Same, use_listener},
    store::Handle,
};
use crate::{
    model::Level,
    phrase, time,
    view::{
        protocol::Target,
        state::{Action, State},
        timeline::{
            layout::Slot,
            scene::{Item, Scene, SceneQuery, Text, Tone},
            start_up::{self, StartUp},
        },
        viewpoint::Selection,
    },
};

/// A press that moves less is a click.
const CLICK_PIXELS: f64 = 4.0;

#[derive(Properties, PartialEq)]
pub(super) struct PlotProps {
    pub handle: Handle,
    pub state: Same<State>,
    pub scene: Same<Answered<SceneQuery>>,
    /// The element that scrolls the rows.
    pub lanes: NodeRef,
    /// The line of the row that is selected.
    pub current: Option<Slot>,
}

/// The pointers that are down, each with its place in the window.
#[derive(Default)]
struct Gesture {
    pointers: Vec<(i32, f64, f64)>,
    travelled: f64,
}

#[component]
pub(super) fn Plot(props: &PlotProps) -> Html {
    let PlotProps { handle, state, scene, .. } = props;
    let svg = use_node_ref();
    let tip = use_node_ref();
    let hover = use_state_eq(|| None::<(f64, f64)>);
    let gesture = use_mut_ref(Gesture::default);
    use_listener(Some(&svg), "wheel", wheel(handle, &svg));

    let pointer = {
        let handle = handle.clone();
        let state = state.clone();
        let scene = scene.clone();
        let lanes = props.lanes.clone();
        let svg = svg.clone();
        let tip = tip.clone();
        let hover = hover.setter();
        Callback::from(move |event: PointerEvent| {
            let Some(svg) = svg.cast::<Element>() else { return };
            let bounds = svg.get_bounding_client_rect();
            let id = event.pointer_id();
            let left = f64::from(event.client_x());
            let top = f64::from(event.client_y());
            let x = left - bounds.left();
            let y = top - bounds.top();
            let Gesture { pointers, travelled } = &mut *gesture.borrow_mut();
            match (event.type_().as_str(), pointers.iter().position(|pointer| pointer.0 == id)) {
                ("pointerdown", _) if event.button() == 0 => {
                    *travelled = if pointers.is_empty() { 0.0 } else { f64::MAX };
                    pointers.push((id, left, top));
                    let _ = svg.set_pointer_capture(id);
                }
                ("pointermove", Some(at)) => {
                    let (_, from_left, from_top) = std::mem::replace(&mut pointers[at], (id, left, top));
                    *travelled += (left - from_left).abs() + (top - from_top).abs();
                    if let Some(&(_, other, _)) = pointers.iter().find(|pointer| pointer.0 != id) {
                        handle.act(Action::Zoom(
                            Some(other - bounds.left()),
                            (left - other).abs().max(20.0) / (from_left - other).abs().max(20.0),
                        ));
                    } else if *travelled > CLICK_PIXELS {
                        handle.act(Action::Pan(left - from_left));
                        lanes
                            .cast::<Element>()
                            .iter()
                            .for_each(|lanes| lanes.scroll_by_with_x_and_y(0.0, from_top - top));
                        hover.set(None);
                    }
                }
                ("pointermove", None) => {
                    browser::set_pixels(&tip, "--x", left);
                    browser::set_pixels(&tip, "--y", top);
                    hover.set(Some((x, y)));
                }
                (ending, at) => {
                    at.map(|at| pointers.remove(at));
                    match ending {
                        "pointerup" if at.is_some() && *travelled <= CLICK_PIXELS => {
                            click(&handle, &state, scene.answer.hit(x, y))
                        }
                        "pointerleave" => hover.set(None),
                        _ => {}
                    }
                }
            }
        })
    };

    let axis = state.axis();
    let hit = hover.and_then(|(x, y)| scene.answer.hit(x, y));
    let clock = hover.map(|(x, _)| {
        let at = hit.map_or(axis.time(x), |item| item.span.0);
        format!(
            "{} {} · {}",
            time::day(at),
            time::clock(at, 6),
            phrase::offset(at - handle.opened.overview.start.unwrap_or(at))
        )
    });
    html! {
        <>
            <svg class={classes!("plot", hit.map(|_| "on-mark"))} height={pixels(scene.answer.height)} ref={svg} role="img"
                aria-label="The timeline. Comma and period step between its marks."
                onpointerdown={&pointer} onpointermove={&pointer} onpointerup={&pointer} onpointercancel={&pointer} onpointerleave={pointer}>
                if let Some(slot) = &props.current {
                    <rect class="current" y={slot.top.to_string()} width="100%" height={slot.height.to_string()} />
                }
                <Marks scene={scene.clone()} />
                {state.view.filter.range.map(|(from, to)| stripe("range", axis.x(from), axis.x(to)))}
                {hover.map(|(x, _)| html! { <path class="hover" d={format!("M{}.5 0V{}", x as i32, pixels(scene.answer.height))} /> })}
            </svg>
            <div class={classes!("tip", hover.map(|(x, _)| if x > axis.width / 2.0 { "left" } else { "right" }))} aria-hidden="true" ref={tip}>
                {hit.map(|item| html! { <strong>{&item.title}</strong> })}
                <span>{clock}</span>
            </div>
        </>
    }
}

fn click(handle: &Handle, state: &State, item: Option<&Item>) {
    match item {
        Some(Item { selection: None, span, .. }) => spawn_local(handle.seek(state, Target::Time(span.0))),
        Some(Item { count: 2.., span, selection, .. }) => {
            [Action::Fit(*span), Action::Select(selection.clone())].into_iter().for_each(|action| handle.act(action))
        }
        _ => handle.act(Action::Select(item.and_then(|item| item.selection.clone()))),
    }
}

/// The wheel zooms at the cursor, as does a pinch on a touchpad. Sideways, or with Shift, it pans.
pub(super) fn wheel(handle: &Handle, node: &NodeRef) -> Callback<Event> {
    let handle = handle.clone();
    let node = node.clone();
    Callback::from(move |event: Event| {
        let wheel = event.unchecked_ref::<WheelEvent>();
        let left = node.cast::<Element>().map_or(0.0, |it| it.get_bounding_client_rect().left());
        let unit = if wheel.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 30.0 };
        let across = wheel.delta_x() * unit;
        let down = wheel.delta_y() * unit;
        event.prevent_default();
        handle.act(if wheel.shift_key() || across.abs() > down.abs() {
            Action::Pan(-across - down)
        } else {
            let strength = if wheel.ctrl_key() && down.abs() < 50.0 { 0.02 } else { 0.004 };
            Action::Zoom(Some(f64::from(wheel.client_x()) - left), (-down.clamp(-600.0, 600.0) * strength).exp())
        });
    })
}

#[derive(Properties, PartialEq)]
struct MarksProps {
    scene: Same<Answered<SceneQuery>>,
}

/// Apart from [`Plot`], so that a moving pointer does not draw it again.
#[component]
fn Marks(MarksProps { scene }: &MarksProps) -> Html {
    self::scene(&scene.answer)
}

pub(super) fn scene(scene: &Scene) -> Html {
    let upright = |x: f64| format!("M{}.5 0V{}", x as i32, pixels(scene.height));
    let grid = scene.ticks.iter().map(|tick| upright(tick.0)).collect::<String>();
    let rules = scene.rules.iter().map(|&y| format!("M0 {}.5H{}", y as i32, scene.query.width)).collect::<String>();
    html! {
        <>
            <pattern id="hatch" width="70" height="70" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><path d="M0 0V70" /></pattern>
            {bands(scene)}
            {scene.incident.map(|(from, to)| stripe("incident", from, to))}
            <path class="grid" d={grid} />
            <path class="rule" d={rules} />
            {scene.cursor.map(|x| html! { <path class="cursor" d={upright(x)} /> })}
            {marks(&scene.paths, &scene.items, &scene.texts)}
        </>
    }
}

fn marks(paths: &[(Tone, String)], items: &[Item], texts: &[Text]) -> Html {
    let class = |text: &Text| match text.on {
        Some(tone) if tone.is_solid() => Some("on-solid"),
        Some(Tone::Wait) | None => {
            text.level.map(|level| if level == Level::Problem { "of-problem" } else { "of-notice" })
        }
        Some(_) => Some("on-tint"),
    };
    html! {
        <>
            <g transform="scale(.1)">for (tone, path) in paths { <path class={tone.style().0} d={path.clone()} /> }</g>
            for item in items.iter().filter(|item| item.is_selected) {
                <rect class="ring" rx="5" x={pixels(item.from - 2.5)} y={pixels(item.y - item.height / 2.0 - 2.5)} width={pixels(item.to - item.from + 5.0)} height={pixels(item.height + 5.0)} />
            }
            <g>
                for text in texts {
                    <text class={classes!(class(text), (text.on == Some(Tone::Wait)).then_some("on-wait"))} x={pixels(text.at.attributes().0)} text-anchor={text.at.attributes().1} y={pixels(text.y + 4.0)}>{&text.text}</text>
                }
            </g>
        </>
    }
}

/// The phases of a start-up on a scale of their own, with a funnel down to their place on the ruler.
pub(super) fn start_up(start_up: &StartUp, select: &Callback<Option<Selection>>) -> Html {
    html! {
        <div class="head opening">
            <p><strong>{start_up::TITLE}</strong><span class="note">{&start_up.note}</span></p>
            <svg class="start-up" height={pixels(start_up::HEIGHT)} role="img" aria-label="The phases of the start-up">
                <path class="funnel" d={start_up.funnel.clone()} />
                {marks(&start_up.paths, &start_up.items, &start_up.texts)}
                for item in &start_up.items {
                    <rect class="phase" x={pixels(item.from)} width={pixels(item.to - item.from)} height={pixels(start_up::BARS)}
                        onclick={let selection = item.selection.clone(); select.reform(move |_| selection.clone())}><title>{&item.title}</title></rect>
                }
            </svg>
        </div>
    }
}

/// What the ruler shows.
pub(super) fn ticks(scene: &Scene) -> Html {
    html! {
        <>
            {bands(scene)}
            <path class="grid" d={scene.ticks.iter().map(|tick| format!("M{}.5 10v20", tick.0 as i32)).collect::<String>()} />
            for (x, label) in &scene.ticks {
                <text x={(*x as i32 + 4).to_string()} y="20">{label}</text>
            }
        </>
    }
}

fn bands(scene: &Scene) -> Html {
    html! { <g>{for scene.bands.iter().map(|&(from, to)| stripe("shortened", from, to))}</g> }
}

/// A rectangle over the whole height.
pub(super) fn stripe(class: &'static str, from: f64, to: f64) -> Html {
    let from = from.clamp(-9.0, 1e4);
    let to = to.clamp(-9.0, 1e4);
    html! { <rect {class} x={pixels(from)} y="-1%" width={pixels((to - from).max(2.0))} height="102%" /> }
}

pub(super) fn pixels(length: f64) -> String {
    (length.round() as i32).to_string()
}
