//! The worker that owns one opened log. It is ended to close the log, because wasm memory never shrinks.
//!
//! A request arrives as an array of its bytes and, for [`Open::Files`], the files. They are answered in order.

mod files;
mod progress;
mod project;

use futures_channel::mpsc;
use gloo::events::EventListener;
use js_sys::{Array, Uint8Array};
use wasm_bindgen::JsCast;
use web_sys::{DedicatedWorkerGlobalScope, File, MessageEvent};

use self::project::InForce;
use crate::view::{
    carried,
    compare::Reports,
    linked, list,
    protocol::{Answer, BUILD, FromWorker, Open, Request},
    session::Session,
    state::State,
    timeline::scene,
    viewpoint::View,
};

/// Starts the worker.
pub fn run() {
    std::panic::set_hook(Box::new(|panic| send(&FromWorker::Panic(panic.to_string()))));
    let (sender, messages) = mpsc::unbounded();
    let listener = EventListener::new(&scope(), "message", move |event| {
        let _ = sender.unbounded_send(event.unchecked_ref::<MessageEvent>().data().unchecked_into());
    });
    listener.forget();
    let _ = scope().post_message(&BUILD.into());
    wasm_bindgen_futures::spawn_local(serve(messages));
}

async fn serve(mut messages: mpsc::UnboundedReceiver<Array>) {
    warm_up().await;
    let mut session = None;
    let mut project = InForce::default();
    while let Ok(message) = messages.recv().await {
        let request =
            postcard::from_bytes(&Uint8Array::new(&message.get(0)).to_vec()).expect("a request of this build");
        match (request, &mut session) {
            (Request::Project(file), _) => send(&FromWorker::Answer(Answer::Project(project.read(&file).into()))),
            (Request::Open(what), _) => session = open(what, message.get(1).unchecked_into(), &project).await,
            (request, Some(session)) => answer(request, session).await,
            (_, None) => panic!("a request came before its log"),
        }
    }
}

/// Browsers compile a function when it is first called, and the rules are built on first use. The worker is started
/// ahead of the drop, so it spends the wait on a few records that take the usual ways.
async fn warm_up() {
    let file = File::new_with_str_sequence(&Array::of1(&include_str!("warm-up.log").into()), "");
    if let Ok((log, reports, view)) = files::read(file.into_iter().collect(), &InForce::default(), None).await {
        let (mut session, overview) = Session::open(log, reports, view);
        let state = State::new(&overview.scale, &overview.labels, View::default());
        let requests = [
            scene::SceneQuery { width: 800, ..state.scene((0, 800)) }.into(),
            list::LinesQuery { listing: state.listing(), rows: 9, ..list::LinesQuery::default() }.into(),
        ];
        for answer in
            requests.map(|request| session.answer(request)).into_iter().chain([Answer::Open(Ok(overview).into())])
        {
            std::hint::black_box(postcard::to_allocvec(&FromWorker::Answer(answer)).ok());
        }
    }
}

async fn open(open: Open, files: Array, project: &InForce) -> Option<Session> {
    let opened = match open {
        Open::Files { pins, plot_width } => {
            files::read(files.iter().map(JsCast::unchecked_into).collect(), project, plot_width).await.map(
                |(log, reports, mut view)| {
                    view.pins.extend(carried::unpack(&log, pins));
                    Session::open(log, reports, view)
                },
            )
        }
        Open::Link(link) => linked::open_under(project.for_a_link(), &link)
            .map(|(log, view)| Session::open(log, Reports::default(), view)),
    };
    let (session, overview) = match opened {
        Ok((session, overview)) => (Some(session), Ok(overview)),
        Err(refusal) => (None, Err(refusal)),
    };
    send(&FromWorker::Answer(Answer::Open(overview.into())));
    session
}

async fn answer(request: Request, session: &mut Session) {
    if let Some((wanted, rereader)) = session.about_to_read(&request) {
        files::read_ahead(wanted, rereader).await;
    }
    let was_whole = session.check_text().is_ok();
    send(&FromWorker::Answer(session.answer(request)));
    if was_whole && let Err(refusal) = session.check_text() {
        send(&FromWorker::Warning(refusal));
    }
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn send(message: &FromWorker) {
    let bytes = Uint8Array::from(&postcard::to_allocvec(message).expect("plain data")[..]);
    let _ = scope().post_message_with_transfer(&bytes, &Array::of1(&bytes.buffer()));
}
