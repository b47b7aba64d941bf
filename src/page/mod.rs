//! The Yew components. They draw what the worker answers and dispatch actions; `view` does the thinking.
//!
//! The page's policy forbids `style` attributes, so geometry goes into SVG attributes and CSS variables.

mod address;
mod answer;
mod app;
mod browser;
mod client;
mod commands;
mod compare;
mod details;
mod dialog;
mod files;
mod filters;
mod growing;
mod help;
mod history;
mod hooks;
mod job;
mod lines;
mod list;
mod loader;
mod markdown;
mod menu;
mod panel;
mod partial;
mod patterns;
mod picking;
mod plot;
mod preview;
mod project;
mod requests;
mod share;
mod splitter;
mod store;
mod story;
mod summary;
mod table;
mod timeline;
mod toolbar;
mod welcome;
mod widgets;
mod workspace;

/// Starts the page.
pub fn run() {
    std::panic::set_hook(Box::new(|panic| show_panic(&panic.to_string())));
    yew::Renderer::<app::App>::new().render();
}

/// Yew cannot draw after a panic, so this writes the message by hand.
fn show_panic(message: &str) {
    let document = gloo::utils::document();
    if let (Some(body), Ok(main)) = (document.body(), document.create_element("main")) {
        for (name, value) in [("data-state", "error"), ("class", "crashed"), ("aria-live", "assertive")] {
            let _ = main.set_attribute(name, value);
        }
        main.set_text_content(Some(&format!(
            "klogline ran into a fault of its own. Reload the page to go on.\n\n{message}"
        )));
        body.replace_children_with_node_1(&main);
    }
}
