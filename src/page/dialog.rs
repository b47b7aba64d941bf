//! A modal dialog. The browser's own element keeps the focus inside it, and closes it on Escape.

use web_sys::HtmlDialogElement;
use yew::prelude::*;

use super::hooks::use_listener;

#[derive(Properties, PartialEq)]
pub(super) struct ModalProps {
    pub title: &'static str,
    pub close: Callback<()>,
    #[prop_or_default]
    pub class: Classes,
    pub children: Html,
}

#[component]
pub(super) fn Modal(ModalProps { title, close, class, children }: &ModalProps) -> Html {
    let node = use_node_ref();
    use_listener(Some(&node), "close", close.reform(drop));
    use_effect_with(node.clone(), |node| drop(node.cast::<HtmlDialogElement>().map(|dialog| dialog.show_modal())));
    let dialog = node.clone();
    let onclick = move |_| dialog.cast::<HtmlDialogElement>().iter().for_each(|dialog| dialog.close());
    html! {
        <dialog class={class.clone()} aria-label={*title} ref={node}>
            <div class="top"><h2>{*title}</h2><button {onclick}>{"Close"}</button></div>
            {children.clone()}
        </dialog>
    }
}
