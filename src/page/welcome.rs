//! The empty page: what it is for, and how to get a log.

use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::{hooks::When, loader::Input, widgets::code};

const EXAMPLES: [(&str, &str, &str); 4] = [
    ("examples/operators.log", "Operators installing", "CRDs, a late webhook and a bad certificate"),
    ("examples/etcd-outage.log", "An etcd outage", "Stalls, then refused connections"),
    ("examples/restarts.log", "Restarts", "Three runs, one of them killed"),
    ("examples/failed-starts.log", "Failed starts", "Four ways not to come up"),
];

const WAYS: [(&str, &str); 4] = [
    (
        "From a running cluster",
        "kubectl -n kube-system logs -l component=kube-apiserver --tail=-1 --prefix > apiserver.log",
    ),
    ("The run before a restart", "kubectl -n kube-system logs kube-apiserver-NODE --previous > apiserver.log"),
    (
        "When the API is down, on the control-plane node",
        "sudo sh -c 'crictl logs $(crictl ps -alq --name kube-apiserver)' > apiserver.log 2>&1",
    ),
    (
        "Or the node's pod logs, with earlier runs",
        "sudo sh -c 'tar cz /var/log/pods/kube-system_kube-apiserver-*' > apiserver.tgz",
    ),
];

#[derive(Properties, PartialEq)]
pub(super) struct WelcomeProps {
    pub open: Callback<Input>,
    pub pick: Callback<MouseEvent>,
}

#[component]
pub(super) fn Welcome(WelcomeProps { open, pick }: &WelcomeProps) -> Html {
    let text = use_node_ref();
    let field = text.clone();
    let read = open.when(move |_| field.cast::<HtmlTextAreaElement>().map(|field| Input::Paste(field.value())));
    html! {
        <div class="welcome">
            <h1>{"See what happened in a kube-apiserver log"}</h1>
            <p class="lead">
                {"Why it did not start, which webhook fails, what was installed when, and which errors are harmless. "}
                {"The log is read in this browser and is sent nowhere."}
            </p>
            <div class="target">
                <p><button class="primary" onclick={pick}>{"Choose files"}</button>{" or drop them anywhere, or paste with Ctrl+V"}</p>
                <p class="faint">{"A whole log or a few lines. It reads journals, CI output, JSON and CSV exports, gzip, zip and tar."}</p>
                <textarea ref={text} aria-label="Log text or a klogline link" rows="3" spellcheck="false" placeholder="…or put the text, or a klogline link, here" />
                <button onclick={read}>{"Read this text"}</button>
            </div>
            <h2>{"Try an example"}</h2>
            <div class="examples">
                for (file, title, about) in EXAMPLES {
                    <button onclick={open.reform(move |_| Input::Example(file))}><strong>{title}</strong><span>{about}</span></button>
                }
            </div>
            <h2>{"Get the log"}</h2>
            for (when, command) in WAYS {
                <div class="way"><h3>{when}</h3>{code(command)}</div>
            }
        </div>
    }
}
