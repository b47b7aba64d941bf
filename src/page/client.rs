//! The page's end of one worker.
//!
//! A worker is made from a blob. That is the only kind that the page's policy binds, and the only kind that
//! starts from `file://`.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    rc::Rc,
};

use futures_channel::oneshot;
use gloo::{
    events::EventListener,
    file::{Blob, ObjectUrl},
};
use js_sys::{Array, Uint8Array, WebAssembly};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{ErrorEvent, File, MessageEvent, Worker};
use yew::Callback;

use super::browser;
use crate::{
    Refusal,
    view::{
        partial::Partial,
        protocol::{Answer, BUILD, FromWorker, Question, Request},
    },
};

/// The first message is the compiled module. Starting it is synchronous, so no later message is lost.
const START: &str =
    "\nself.addEventListener('message', (event) => wasm_bindgen.initSync({ module: event.data }), { once: true });";

thread_local! {
    /// The worker's script and its compiled module, fetched once.
    static PROGRAM: RefCell<Option<(ObjectUrl, JsValue)>> = const { RefCell::new(None) };
}

pub(super) enum Event {
    Progress(f64),
    Partial(Box<Partial>),
    Warning(Refusal),
    /// The worker is of no more use.
    Broke(String),
}

/// Dropping it ends the worker, and frees its memory.
pub(super) struct Client {
    worker: Worker,
    mailbox: Rc<Mailbox>,
    _listeners: [EventListener; 2],
}

#[derive(Default)]
struct Mailbox {
    waiting: RefCell<VecDeque<oneshot::Sender<Answer>>>,
    listener: RefCell<Callback<Event>>,
    is_closed: Cell<bool>,
}

impl Mailbox {
    fn emit(&self, event: Event) {
        let listener = self.listener.borrow().clone();
        listener.emit(event);
    }

    fn close(&self) {
        self.is_closed.set(true);
        self.waiting.take();
    }

    fn fail(&self, why: String) {
        if !self.is_closed.get() {
            self.close();
            self.emit(Event::Broke(why));
        }
    }

    fn receive(&self, data: JsValue) {
        let message = match data.as_string() {
            Some(build) if build == BUILD => return,
            Some(_) => FromWorker::Panic("The page and its worker are from different versions.".into()),
            None => postcard::from_bytes(&Uint8Array::new(&data).to_vec())
                .unwrap_or_else(|error| FromWorker::Panic(error.to_string())),
        };
        match message {
            FromWorker::Progress(part) => self.emit(Event::Progress(part)),
            FromWorker::Partial(partial) => self.emit(Event::Partial(partial)),
            FromWorker::Warning(refusal) => self.emit(Event::Warning(refusal)),
            FromWorker::Panic(why) => self.fail(why),
            FromWorker::Answer(answer) => {
                let asker = self.waiting.borrow_mut().pop_front();
                asker.into_iter().zip([answer]).for_each(|(asker, answer)| drop(asker.send(answer)));
            }
        }
    }
}

impl Client {
    pub async fn start() -> Result<Self, JsValue> {
        let (script, module) = program().await?;
        let (worker, mailbox) = (Worker::new(&script)?, Rc::new(Mailbox::default()));
        let (for_messages, for_errors) = (mailbox.clone(), mailbox.clone());
        let listeners = [
            EventListener::new(&worker, "message", move |event| {
                for_messages.receive(event.unchecked_ref::<MessageEvent>().data())
            }),
            // Running out of memory ends a wasm module without a panic.
            EventListener::new(&worker, "error", move |event| {
                let message = event.dyn_ref::<ErrorEvent>().map(ErrorEvent::message).unwrap_or_default();
                for_errors.fail(format!("The reader stopped, perhaps for lack of memory. {message}"));
            }),
        ];
        worker.post_message(&module)?;
        Ok(Self { worker, mailbox, _listeners: listeners })
    }

    pub fn listen(&self, listener: Callback<Event>) {
        self.mailbox.listener.replace(listener);
    }

    pub fn is_closed(&self) -> bool {
        self.mailbox.is_closed.get()
    }

    pub fn close(&self) {
        self.worker.terminate();
        self.mailbox.close();
    }

    /// The answer is `None` if the worker ends first.
    pub fn ask<Q: Question>(&self, question: Q) -> impl Future<Output = Option<Q::Answer>> + use<Q> {
        self.ask_with(question, &[])
    }

    pub fn ask_with<Q: Question>(
        &self,
        question: Q,
        files: &[File],
    ) -> impl Future<Output = Option<Q::Answer>> + use<Q> {
        let answer = self.send(&question.into(), files);
        async { Q::answer_in(answer.await.ok()?) }
    }

    fn send(&self, request: &Request, files: &[File]) -> oneshot::Receiver<Answer> {
        let (sender, receiver) = oneshot::channel();
        let bytes = Uint8Array::from(&postcard::to_allocvec(request).expect("plain data")[..]);
        if !self.is_closed() && self.worker.post_message(&Array::of2(&bytes, &files.iter().collect::<Array>())).is_ok()
        {
            self.mailbox.waiting.borrow_mut().push_back(sender);
        }
        receiver
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.close();
    }
}

async fn program() -> Result<(ObjectUrl, JsValue), JsValue> {
    if let Some(program) = PROGRAM.with_borrow(Clone::clone) {
        return Ok(program);
    }
    let script = browser::text_of(browser::asset("worker.js").await?).await? + START;
    let bytes = JsFuture::from(browser::asset("worker_bg.wasm").await?.array_buffer()).await?;
    let program = (
        Blob::new_with_options(script.as_str(), Some("text/javascript")).into(),
        JsFuture::from(WebAssembly::compile(&bytes)).await?,
    );
    Ok(PROGRAM.with_borrow_mut(|known| known.get_or_insert(program).clone()))
}
