//! Opens logs, each in a worker of its own. What is open stays open until the next log is.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use gloo::timers::future::TimeoutFuture;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;
use web_sys::{File, FileSystemEntry};
use yew::Callback;

use super::{
    address::{self, Named},
    browser,
    client::{Client, Event},
    growing::as_they_stand,
    partial, picking,
    project::{self, ProjectStatus, Projects},
};
use crate::{
    Refusal,
    share::link,
    view::{carried::Pins, overview::Overview, partial::Partial, protocol::Open},
};

/// The next worker starts once this log has been drawn.
const SPARE_AFTER_MILLISECONDS: u32 = 500;

pub(super) enum Input {
    Files(Vec<File>),
    /// Files to join to those that are open, and the pins to carry over.
    More(Rc<Opened>, Pins, Vec<File>),
    /// The same without the file or the folder of that name.
    Without(Rc<Opened>, Pins, String),
    /// A drop with a folder in it.
    Entries(Vec<FileSystemEntry>),
    /// A log, or a link that holds one.
    Paste(String),
    Link(String),
    Example(&'static str),
    /// An address on the page's own origin.
    Url(String),
}

pub(super) struct Opened {
    /// It differs for each log.
    pub serial: u32,
    pub client: Rc<Client>,
    pub overview: Overview,
    pub named: Named,
    /// The serial of the log whose files it has, with more or fewer.
    pub continues: Option<u32>,
    /// They are read again when more are added. A link has none.
    pub files: Vec<File>,
}

pub(super) enum Status {
    Reading,
    Progress(f64),
    Partial(Rc<Partial>),
    Opened(Rc<Opened>),
    Failed(Refusal),
    /// About the open log, which stays open.
    Warning(Refusal),
    /// The open log's worker is gone.
    Lost(u32, Refusal),
    Cancelled,
    Project(ProjectStatus),
    /// A project's file was all that was dropped, so the open log is to be read again under it.
    OnlyProject,
}

#[derive(Default)]
pub(super) struct Loader {
    pub listener: RefCell<Callback<Status>>,
    serial: Cell<u32>,
    reading: RefCell<Option<Rc<Client>>>,
    /// Started ahead, so that a drop does not wait for it.
    spare: RefCell<Option<Client>>,
    projects: Projects,
}

impl Loader {
    pub fn warm_up(self: Rc<Self>, after_milliseconds: u32) {
        spawn_local(async move {
            TimeoutFuture::new(after_milliseconds).await;
            if self.spare.borrow().is_none() {
                let spare = Client::start().await.ok();
                if let Some(spare) = &spare {
                    let _ = self.hand_project_to(spare, None).await;
                }
                self.spare.replace(spare);
            }
        });
    }

    pub fn cancel(&self) {
        self.supersede();
        self.emit(Status::Cancelled);
    }

    pub fn open(self: Rc<Self>, input: Input) {
        let serial = self.supersede();
        let loader = self.clone();
        // This runs before the page is drawn again, since a file may grow meanwhile.
        spawn_local(async move {
            let outcome = self.clone().read(input, serial).await;
            if self.serial.get() == serial {
                self.reading.take();
                outcome
                    .transpose()
                    .into_iter()
                    .for_each(|outcome| self.emit(outcome.map_or_else(Status::Failed, Status::Opened)));
                self.warm_up(SPARE_AFTER_MILLISECONDS);
            }
        });
        loader.emit(Status::Reading);
    }

    /// Ends the reading under way, and returns the next serial.
    fn supersede(&self) -> u32 {
        self.reading.take().inspect(|client| client.close());
        self.serial.set(self.serial.get() + 1);
        self.serial.get()
    }

    fn emit(&self, status: Status) {
        let listener = self.listener.borrow().clone();
        listener.emit(status);
    }

    async fn hand_project_to(&self, client: &Client, dropped: Option<File>) -> Result<(), Refusal> {
        if let Some(status) = self.projects.hand_to(client, dropped).await? {
            self.emit(Status::Project(status));
        }
        Ok(())
    }

    /// `None` if it was superseded, or the worker has already told of its end.
    async fn read(self: Rc<Self>, input: Input, serial: u32) -> Result<Option<Rc<Opened>>, Refusal> {
        let named = match input {
            Input::Link(_) => Named::ByLink,
            Input::Url(_) => Named::ByUrl,
            _ => Named::Not,
        };
        let continues = match &input {
            Input::More(opened, ..) | Input::Without(opened, ..) => Some(opened.serial),
            _ => None,
        };
        let (open, mut files) = resolve(input).await?;
        let dropped_project = project::take_from(&mut files);
        let is_only_project = dropped_project.is_some() && files.is_empty();
        let spare = self.spare.take().filter(|spare| !spare.is_closed());
        let client = Rc::new(match spare {
            Some(spare) => spare,
            None => Client::start().await.map_err(|_| {
                Refusal::new("klogline's reader could not be loaded.", "Check the connection, and reload the page.")
            })?,
        });
        self.hand_project_to(&client, dropped_project).await?;
        if self.serial.get() != serial {
            return Ok(None);
        }
        if is_only_project {
            self.emit(Status::OnlyProject);
            return Ok(None);
        }
        let loader = self.clone();
        client.listen(Callback::from(move |event| match event {
            Event::Progress(part) => loader.emit(Status::Progress(part)),
            Event::Partial(partial) => loader.emit(Status::Partial(partial.into())),
            Event::Warning(refusal) => loader.emit(Status::Warning(refusal)),
            Event::Broke(why) => loader.emit(Status::Lost(
                serial,
                Refusal::new(
                    format!("klogline ran into a fault of its own. {why}"),
                    "Reload the page, or try a part of the log.",
                ),
            )),
        }));
        self.reading.replace(Some(client.clone()));
        let overview = client.ask_with(open, &files).await.transpose()?;
        Ok(overview.map(|overview| Rc::new(Opened { serial, client, overview, named, continues, files })))
    }
}

async fn resolve(input: Input) -> Result<(Open, Vec<File>), Refusal> {
    let named = |name: &str, content: &JsValue| {
        File::new_with_blob_sequence(&js_sys::Array::of1(content), name).into_iter().collect()
    };
    // A log that gains or loses a file shows more than a partial timeline would.
    let anew = || Open::Files { pins: Vec::new(), plot_width: Some(partial::plot_width()) };
    Ok(match input {
        Input::Files(files) => (anew(), as_they_stand(files).await),
        Input::More(opened, pins, new) => {
            let new = as_they_stand(new).await;
            let pins = opened.client.ask(pins).await.unwrap_or_default();
            (Open::Files { pins, plot_width: None }, picking::joined(&opened.files, new))
        }
        Input::Without(opened, pins, name) => {
            let pins = opened.client.ask(pins).await.unwrap_or_default();
            (Open::Files { pins, plot_width: None }, picking::without(&opened.files, &name))
        }
        Input::Entries(entries) => (anew(), as_they_stand(picking::files_under(entries).await?).await),
        Input::Link(link) => (Open::Link(link), Vec::new()),
        Input::Paste(text) if link::find(&text).is_some() => (Open::Link(text), Vec::new()),
        Input::Paste(text) => (anew(), named("pasted text", &text.into())),
        Input::Example(name) => {
            let blob = browser::asset(name).await.map_err(|_| {
                Refusal::new("The example could not be loaded.", "Check the connection, and try again.")
            })?;
            (anew(), named(name.trim_start_matches("examples/"), &blob))
        }
        Input::Url(url) => {
            let fetched = address::fetch(&url).await?;
            (anew(), named(&fetched.name, &fetched.blob))
        }
    })
}
