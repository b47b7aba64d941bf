//! The one home of the page's state. It changes through one enum and one reducer, and is all in memory.
//!
//! A component keeps for itself only what may be lost when it goes, such as the pointer's place or a pending answer.

use std::{
    cell::{Ref, RefCell},
    rc::Rc,
};

use yew::prelude::*;

use super::{
    hooks::Same,
    loader::{Opened, Status},
    project::ProjectStatus,
};
use crate::{
    Refusal,
    model::Level,
    view::{
        compare::{Offer, RunIndex, Show},
        list::Start,
        overview::Overview,
        partial::Partial,
        protocol::{Seek, Target},
        state::{Action, MOST_FOLDED_AT_FIRST, State},
        viewpoint::{Repeats, View},
    },
};

#[derive(Clone, Default)]
pub(super) struct PageState {
    pub current: Option<OpenLog>,
    /// The logs that were closed or replaced, the latest last. Their workers live on.
    pub kept: Vec<OpenLog>,
    pub is_painted: bool,
    pub reading: Option<Reading>,
    pub error: Option<Refusal>,
    pub dialog: Option<Dialog>,
    pub is_dragging: bool,
    /// They outlast the dialog and the log.
    pub words: OwnWords,
    /// It outlasts the log too.
    pub project: Option<ProjectStatus>,
    /// The open log was read before that file came.
    pub is_stale: bool,
}

/// How far the next log has been read.
#[derive(Clone, Default)]
pub(super) struct Reading {
    /// From 0 to 1.
    pub part: f64,
    pub so_far: Option<Same<Partial>>,
}

/// A log, and where the reader is in it. It outlives the components, so a log that comes back looks as it did.
#[derive(Clone)]
pub(super) struct OpenLog {
    pub opened: Same<Opened>,
    pub is_comparing: bool,
    /// The run that the comparison leads with. It is kept while that run's timeline is open.
    pub chosen: Option<RunIndex>,
    /// The run that the timeline shows alone.
    pub single_run: Option<RunIndex>,
    /// It was read again with other files, and its pins went along.
    has_successor: bool,
    pub state: Same<State>,
    list_start: Start,
}

/// The words that the user wants redacted too, as they were typed.
#[derive(Clone, Default, PartialEq)]
pub(super) struct OwnWords(pub String);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialog {
    Help,
    Share,
}

/// The screens of what is open.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Destination {
    Comparison,
    Timeline(Show),
}

/// A `u32` in it is the serial of the log that it is meant for.
pub(super) enum Change {
    Loader(Status),
    /// The worker has changed the log that it answers for.
    Arrived(Destination, Rc<Opened>),
    Act(u32, Action),
    ListScrolled(u32, Start),
    Choose(RunIndex),
    Painted,
    Close,
    Reopen(u32),
    Forget(u32),
    Dismiss,
    Dialog(Option<Dialog>),
    Dragging(bool),
    Words(OwnWords),
}

impl PageState {
    /// Returns whether the page must be drawn again.
    fn apply(&mut self, change: Change) -> bool {
        match change {
            Change::Loader(status) => self.follow_loader(status),
            Change::Arrived(destination, opened) => {
                let Some(log) = self.current_if(opened.serial) else { return false };
                log.arrive(destination, opened);
            }
            Change::Act(serial, action) => {
                let Some(log) = self.current_if(serial) else { return false };
                let mut next = State::clone(&log.state);
                next.apply(action);
                if next == *log.state {
                    return false;
                }
                log.state = Same(next.into());
            }
            Change::ListScrolled(serial, start) => {
                if let Some(log) = self.current_if(serial) {
                    log.list_start = start;
                }
                return false;
            }
            Change::Choose(run) => {
                let Some(log) = &mut self.current else { return false };
                log.chosen = Some(run);
            }
            Change::Painted => self.is_painted = true,
            Change::Close => self.replace_current(None),
            Change::Reopen(serial) => {
                let Some(position) = self.kept.iter().position(|log| log.opened.serial == serial) else { return false };
                let log = self.kept.remove(position);
                self.replace_current(Some(log));
            }
            Change::Forget(serial) => self.kept.retain(|log| log.opened.serial != serial),
            Change::Dismiss => self.error = None,
            Change::Dialog(dialog) => self.dialog = dialog,
            Change::Dragging(is_dragging) if is_dragging == self.is_dragging => return false,
            Change::Dragging(is_dragging) => self.is_dragging = is_dragging,
            Change::Words(words) => self.words = words,
        }
        true
    }

    fn follow_loader(&mut self, status: Status) {
        match status {
            Status::Reading => {
                self.reading = Some(Reading::default());
                self.error = None;
                self.dialog = None;
            }
            Status::Progress(part) => self.reading.iter_mut().for_each(|reading| reading.part = part),
            Status::Partial(so_far) => {
                self.reading.iter_mut().for_each(|reading| reading.so_far = Some(Same(so_far.clone())))
            }
            Status::Opened(opened) => self.open(opened),
            Status::Failed(refusal) => {
                self.reading = None;
                self.error = Some(refusal);
            }
            Status::Warning(refusal) => self.error = Some(refusal),
            Status::Lost(serial, refusal) => {
                self.kept.retain(|log| log.opened.serial != serial);
                let was_open = self.current.take_if(|log| log.opened.serial == serial).is_some();
                self.reading.take_if(|_| !was_open);
                self.error = Some(refusal);
                self.dialog = None;
            }
            Status::Cancelled => self.reading = None,
            Status::Project(project) => self.project = Some(project),
            Status::OnlyProject => {
                self.reading = None;
                self.is_stale = self.current.is_some();
            }
        }
    }

    /// Of the earlier logs, the last one stays for undo, and so does each that holds the reader's pins.
    fn open(&mut self, opened: Rc<Opened>) {
        let mut log = OpenLog::new(opened);
        if let Some(before) = log.opened.continues.and_then(|serial| self.current_if(serial)) {
            before.has_successor = true;
            let mut state = State::clone(&log.state);
            state.carry_over(&before.state);
            log.state = Same(state.into());
        }
        self.replace_current(Some(log));
        let last = self.kept.pop();
        self.kept.retain(|log| !log.state.view.pins.is_empty() && !log.has_successor);
        self.kept.extend(last);
    }

    fn replace_current(&mut self, current: Option<OpenLog>) {
        let Self { current: replaced, mut kept, words, project, .. } = std::mem::take(self);
        kept.extend(replaced);
        *self = Self { current, kept, words, project, ..Self::default() };
    }

    fn current_if(&mut self, serial: u32) -> Option<&mut OpenLog> {
        self.current.as_mut().filter(|log| log.opened.serial == serial)
    }
}

impl OpenLog {
    fn new(opened: Rc<Opened>) -> Self {
        let overview = &opened.overview;
        // A link that points at something opens there.
        let compared = overview.view.screen.comparison;
        let is_unarranged = overview.view == View::default();
        Self {
            is_comparing: compared.is_some() || overview.offer == Offer::First && is_unarranged,
            chosen: compared.and_then(|compared| compared.run),
            single_run: None,
            has_successor: false,
            state: Same(first_state(overview).into()),
            list_start: first_list_start(overview),
            opened: Same(opened),
        }
    }

    fn arrive(&mut self, destination: Destination, opened: Rc<Opened>) {
        let show = destination.show();
        let is_same_view = show == Show::default() && self.single_run.is_none();
        // After a double click the timeline is there already, and has measured itself.
        let is_there = !self.is_comparing && destination != Destination::Comparison && show.run == self.single_run;
        if !is_same_view && !is_there {
            self.state = Same(first_state(&opened.overview).into());
            self.list_start = first_list_start(&opened.overview);
        }
        self.single_run = show.run;
        self.is_comparing = destination == Destination::Comparison;
        self.opened = Same(opened);
    }
}

fn first_state(overview: &Overview) -> State {
    let mut state = State::new(&overview.scale, &overview.labels, overview.view.clone());
    state.has_log_list = !overview.is_brief || overview.view.points_at_records();
    if overview.view.screen.requests.is_none() {
        state.requests = overview.requests.first_query();
    }
    if overview.view.screen.repeats == Repeats::BySize && overview.entries <= MOST_FOLDED_AT_FIRST {
        state.apply(Action::ToggleRepeats);
    }
    state
}

/// The list opens at the incident, where there is one. That of a few lines opens later, at what was clicked.
fn first_list_start(overview: &Overview) -> Start {
    match overview.incident.filter(|_| !overview.is_brief) {
        Some(entry) if overview.level == Level::Problem && overview.view.selection.is_none() => {
            Start::Above { entry, rows: 1 }
        }
        _ => Start::default(),
    }
}

impl Destination {
    /// What the worker must answer for.
    pub fn show(self) -> Show {
        match self {
            Self::Comparison => Show::default(),
            Self::Timeline(show) => show,
        }
    }
}

impl OwnWords {
    pub fn list(&self) -> Vec<String> {
        self.0.split(',').map(str::trim).filter(|word| !word.is_empty()).map(String::from).collect()
    }
}

/// The way to the page's state. It holds no copy, which would keep a forgotten log's worker alive.
#[derive(Clone)]
pub(super) struct Store {
    page: Same<RefCell<PageState>>,
    redraw: UseForceUpdateHandle,
}

/// Only the outermost component calls this. It is drawn again when the state changes.
#[hook]
pub(super) fn use_store() -> Store {
    Store { page: Same(use_mut_ref(PageState::default)), redraw: use_force_update() }
}

impl PartialEq for Store {
    fn eq(&self, other: &Self) -> bool {
        self.page == other.page
    }
}

impl yew::html::ImplicitClone for Store {}

impl Store {
    /// The latest state, and not that of the last render.
    pub fn read(&self) -> Ref<'_, PageState> {
        self.page.borrow()
    }

    pub fn dispatch(&self, change: Change) {
        let has_changed = self.page.borrow_mut().apply(change);
        if has_changed {
            self.redraw.force_update();
        }
    }

    pub fn on<E>(&self, change: impl Fn(E) -> Change + 'static) -> Callback<E> {
        let store = self.clone();
        Callback::from(move |event| store.dispatch(change(event)))
    }
}

/// The open log, and the way to change what is shown of it.
#[derive(Clone, PartialEq)]
pub(super) struct Handle {
    pub opened: Same<Opened>,
    pub store: Store,
}

impl yew::html::ImplicitClone for Handle {}

impl Handle {
    /// `None` once the log has been closed.
    fn latest(&self) -> Option<OpenLog> {
        self.store.read().current.clone().filter(|log| log.opened.serial == self.opened.serial)
    }

    pub fn latest_state(&self) -> Option<Same<State>> {
        self.latest().map(|log| log.state)
    }

    pub fn list_start(&self) -> Start {
        self.latest().map(|log| log.list_start).unwrap_or_default()
    }

    /// Nothing is drawn again for it, since the list is there already.
    pub fn keep_list_start(&self, start: Start) {
        self.store.dispatch(Change::ListScrolled(self.opened.serial, start));
    }

    pub fn act(&self, action: Action) {
        self.store.dispatch(Change::Act(self.opened.serial, action));
    }

    /// A handler for any event.
    pub fn on<E>(&self, action: Action) -> Callback<E> {
        let serial = self.opened.serial;
        self.store.on(move |_| Change::Act(serial, action.clone()))
    }

    /// Selects what the worker finds.
    pub fn seek(&self, state: &State, to: Target) -> impl Future<Output = ()> + use<> {
        let found = self.opened.client.ask(Seek { listing: state.listing(), from: state.focus, to });
        let handle = self.clone();
        async move {
            if let Some(selection) = found.await.flatten() {
                handle.act(Action::Select(Some(selection)));
            }
        }
    }
}
