//! The outermost component: the ways in for a log, and the states around one that is open.

use gloo::utils::{document, window};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{ClipboardEvent, DataTransfer, Element};
use yew::prelude::*;

use super::{
    address::{self, Named},
    commands,
    compare::Comparison,
    files::FewerFiles,
    help::Help,
    history::use_history,
    hooks::{Same, When, use_listener},
    loader::{Input, Loader, Opened},
    partial::PartialTimeline,
    picking, project,
    store::{Change, Destination, Dialog, Handle, PageState, Store, use_store},
    welcome::Welcome,
    widgets::{AddFiles, FilePicker, MoreFiles, prose},
    workspace::Workspace,
};
use crate::view::{carried::Pins, compare::Offer, keys::Command};

/// Older logs move up as these are forgotten, and the browser's Back reaches them too.
const MOST_WAYS_BACK: usize = 3;

#[component]
pub(super) fn App() -> Html {
    let store = use_store();
    let page = store.read().clone();
    let opened = page.current.as_ref().map(|log| log.opened.clone());
    let is_comparing = page.current.as_ref().is_some_and(|log| log.is_comparing);
    let partial = page.reading.as_ref().and_then(|reading| reading.so_far.clone());
    let loader = use_memo((), |()| {
        let loader = Loader::default();
        loader.listener.replace(store.on(Change::Loader));
        loader
    });
    let open = use_callback(Same(loader.clone()), |input, loader| loader.0.clone().open(input));
    let show = use_callback(store.clone(), |dialog, store| store.dispatch(Change::Dialog(dialog)));
    let close_dialog = use_callback(show.clone(), |(), show| show.emit(None));
    let go = use_callback((opened.clone(), store.clone()), |destination, (opened, store)| {
        opened.iter().for_each(|opened| spawn_local(go(destination, opened.clone(), store.clone())))
    });
    use_ways_in(&open, store.on(Change::Dragging));
    use_effect_with((), {
        let open = open.clone();
        let loader = loader.clone();
        move |()| first_input().map_or_else(|| loader.warm_up(0), |input| open.emit(input))
    });
    use_effect_with(opened.clone(), |opened| {
        document().set_title(
            &opened.as_ref().map_or("klogline: see what happened in a kube-apiserver log".into(), |it| {
                format!("{} – klogline", it.overview.name)
            }),
        );
        // The address must not go on naming a log that has been replaced.
        if opened.as_ref().is_some_and(|opened| opened.named != Named::ByLink) {
            address::forget_link();
        }
    });

    use_history(&store, &page, &go, is_in_address);
    // This comes after the new log's step in the history, so that Back leads to the address as it was.
    use_effect_with(opened.clone(), |opened| {
        if opened.as_ref().is_some_and(|opened| opened.named != Named::ByUrl) {
            address::forget_url();
        }
    });
    // What comes of opening a file is at the top, however far the empty page was scrolled.
    use_effect_with((opened.clone(), page.error.is_some(), page.reading.is_some()), |_| {
        window().scroll_to_with_x_and_y(0.0, 0.0)
    });
    // A log's timeline has its own keys.
    let has_no_keys = opened.is_none() || is_comparing || partial.is_some();
    let asks_for_help = move |event: Event| {
        let is_help = has_no_keys && event.dyn_ref::<KeyboardEvent>()?.key() == "?";
        (is_help && matches!(commands::of_key(event)?, Command::Help)).then_some(Some(Dialog::Help))
    };
    use_listener(None, "keydown", show.when(asks_for_help));

    let close = store.on(|_| {
        address::forget_link();
        address::forget_url();
        Change::Close
    });
    let state = match page {
        PageState { reading: Some(_), .. } => "reading",
        PageState { error: Some(_), .. } => "error",
        PageState { current: None, .. } => "empty",
        PageState { is_painted: false, .. } => "reading",
        PageState { is_painted: true, .. } => "ready",
    };
    let add_files = use_callback((open.clone(), store.clone()), |new, (open, store)| {
        let current = store.read().current.clone();
        if let Some(log) = current {
            open.emit(Input::More(log.opened.0.clone(), Pins(log.state.view.pins.clone()), new));
        }
    });
    let take_out = use_callback((open.clone(), store.clone()), |name, (open, store)| {
        let current = store.read().current.clone();
        if let Some(log) = current {
            open.emit(Input::Without(log.opened.0.clone(), Pins(log.state.view.pins.clone()), name));
        }
    });
    let opened = opened.as_ref();
    let has_files = opened.is_some_and(|opened| !opened.files.is_empty());
    use_effect_with((page.is_stale && has_files, add_files.clone()), |(is_stale, add_files)| {
        if *is_stale {
            add_files.emit(Vec::new());
        }
    });
    // The open log gives way to a partial timeline, with all its keys and buttons, and is back if that is cancelled.
    let opened = opened.filter(|_| partial.is_none());
    let more_files = MoreFiles(opened.filter(|opened| !opened.files.is_empty()).map(|_| add_files));
    let is_sharing = page.dialog == Some(Dialog::Share);
    let screen = page.current.as_ref().filter(|_| partial.is_none()).map(|log| {
        let handle = Handle { opened: log.opened.clone(), store: store.clone() };
        let words = page.words.clone();
        if log.is_comparing {
            html! { <Comparison key={log.opened.serial} {handle} chosen={log.chosen} platform={log.state.platform} go={&go} {is_sharing} {words} /> }
        } else {
            let key = format!("{}{:?}", log.opened.serial, log.single_run);
            html! { <Workspace {key} {handle} state={log.state.clone()} go={&go} {is_sharing} {words} /> }
        }
    });

    html! {
        <ContextProvider<MoreFiles> context={more_files}>
            <header class="bar">
                <span class="brand">{"klogline"}</span>
                if let Some(opened) = opened {
                    <span class="file">
                        <span title={opened.overview.name.clone()}>{&opened.overview.name}</span>
                        <button aria-label="Close this log" onclick={close}>{"×"}</button>
                    </span>
                    if !is_comparing && opened.overview.start.is_some() {
                        <span class="headline" title={opened.overview.headline.clone()}>{&opened.overview.headline}</span>
                    }
                }
                {for page.kept.iter().rev().take(MOST_WAYS_BACK).map(|log| way_back(&store, &log.opened))}
                <span class="private">{"Your log stays in this browser"}</span>
                <span class="actions">
                    <FilePicker label="Open" picked={open.reform(Input::Files)} />
                    <AddFiles />
                    if opened.is_some_and(|opened| opened.overview.offer != Offer::None) && !is_comparing {
                        <button onclick={go.reform(|_| Destination::Comparison)}>{"Compare"}</button>
                    }
                    if opened.is_some() {
                        <button class="primary" onclick={show.reform(|_| Some(Dialog::Share))}>{"Share"}</button>
                    }
                    <button aria-label="Help and keys" onclick={show.reform(|_| Some(Dialog::Help))}>{"?"}</button>
                </span>
            </header>
            <main data-state={state} class={classes!(page.is_dragging.then_some("dragging"))}>
                <div class="messages">
                    if let Some(reading) = &page.reading {
                        <div class="banner reading" role="status">
                            <span>{"Reading…"}</span>
                            <progress aria-label="Reading" max="100" value={((reading.part * 100.0) as u32).to_string()} />
                            <button onclick={move |_| loader.cancel()}>{"Cancel"}</button>
                        </div>
                    }
                    {for page.project.iter().map(|status| project::banner(status, opened.is_some() && !page.is_stale))}
                    if let Some(error) = &page.error {
                        <div class="banner error" role="alert">
                            <p><strong>{prose(&error.cause)}</strong>{" "}{prose(&error.next_step)}</p>
                            <button onclick={store.on(|_| Change::Dismiss)}>{"Dismiss"}</button>
                        </div>
                    }
                </div>
                <ContextProvider<FewerFiles> context={FewerFiles(take_out)}>{for screen}</ContextProvider<FewerFiles>>
                if let Some(partial) = partial {
                    <PartialTimeline {partial} />
                } else if opened.is_none() {
                    <Welcome open={&open} />
                }
                if page.dialog == Some(Dialog::Help) {
                    <Help close={close_dialog} />
                }
            </main>
        </ContextProvider<MoreFiles>>
    }
}

fn way_back(store: &Store, opened: &Opened) -> Html {
    let serial = opened.serial;
    let name = &opened.overview.name;
    html! {
        <span class="undo">
            <button class="link" title={name.clone()} onclick={store.on(move |_| Change::Reopen(serial))}>{format!("Back to {name}")}</button>
            <button aria-label={format!("Forget {name}")} title="Forget it, and free its memory" onclick={store.on(move |_| Change::Forget(serial))}>{"×"}</button>
        </span>
    }
}

async fn go(destination: Destination, opened: Same<Opened>, store: Store) {
    if let Some(overview) = opened.client.ask(destination.show()).await {
        let opened = Opened { overview, client: opened.client.clone(), files: opened.files.clone(), ..*opened };
        store.dispatch(Change::Arrived(destination, opened.into()));
    }
}

/// A drop or a paste anywhere but in a finding's box for its answer, and a link that is entered into the address bar.
#[hook]
fn use_ways_in(open: &Callback<Input>, dragging: Callback<bool>) {
    let over = |event: Event| {
        event.prevent_default();
        true
    };
    use_listener(None, "dragover", dragging.reform(over));
    use_listener(
        None,
        "dragleave",
        dragging.when(|event: Event| event.unchecked_ref::<DragEvent>().related_target().is_none().then_some(false)),
    );
    let dropped = open.when(move |event: Event| {
        let is_answer = event.default_prevented();
        event.prevent_default();
        dragging.emit(false);
        // Text that is dragged within the page is no log.
        input_of(&event.unchecked_ref::<DragEvent>().data_transfer().filter(|_| !is_answer)?)
            .filter(|input| !matches!(input, Input::Paste(text) if text.len() < 200 && !text.contains(']')))
    });
    use_listener(None, "drop", dropped);
    let pasted = open.when(|event: Event| {
        let input = input_of(
            &event.unchecked_ref::<ClipboardEvent>().clipboard_data().filter(|_| !event.default_prevented())?,
        )?;
        let field = event.target()?.dyn_into::<Element>().ok().map(|target| target.tag_name());
        let is_for_field = field.as_deref() == Some("INPUT") && matches!(&input, Input::Paste(_));
        let is_for_box =
            field.as_deref() == Some("TEXTAREA") && matches!(&input, Input::Paste(text) if text.len() < 100_000);
        (!is_for_field && !is_for_box).then(|| event.prevent_default()).map(|()| input)
    });
    use_listener(None, "paste", pasted);
    use_listener(None, "hashchange", open.when(|_| address::link().map(Input::Link)));
}

fn input_of(data: &DataTransfer) -> Option<Input> {
    if let Some(entries) = picking::entries_with_folder(data) {
        return Some(Input::Entries(entries));
    }
    let files = picking::files(data.files());
    if files.is_empty() {
        data.get_data("text/plain").ok().filter(|text| !text.is_empty()).map(Input::Paste)
    } else {
        Some(Input::Files(files))
    }
}

/// Whether loading the address again opens this log.
fn is_in_address(opened: &Opened) -> bool {
    match address::link() {
        Some(_) => opened.named == Named::ByLink,
        None => opened.serial == 1 && first_input().is_some(),
    }
}

/// A link's log, a saved page's, or the one that `?url=` names.
fn first_input() -> Option<Input> {
    let saved =
        || document().get_element_by_id("saved-log")?.text_content().filter(|text| !text.is_empty()).map(Input::Link);
    address::link().map(Input::Link).or_else(saved).or_else(|| address::url().map(Input::Url))
}
