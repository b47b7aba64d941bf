// Starts the page, and hands it the site's files: from the server, or from inside the one-file page.
import init from "./app.js";

const savedLog = document.getElementById("saved-log");

/** The one-file page as it was before it drew anything, without its log. */
const viewer = savedLog && withoutLog(savedLog);

/**
 * @param {HTMLElement} slot
 * @returns {Blob}
 */
function withoutLog(slot) {
  const log = [...slot.childNodes];
  slot.replaceChildren();
  const html = `<!doctype html>\n${document.documentElement.outerHTML}`;
  slot.replaceChildren(...log);
  return new Blob([html]);
}

/**
 * @param {string} name
 * @returns {Promise<Blob>}
 */
async function asset(name) {
  if (!viewer) {
    // The files have no content hash, so the cache must ask whether they changed.
    const response = await fetch(name, { cache: "no-cache" });
    if (!response.ok) throw new Error(`${name}: ${response.status}`);
    return response.blob();
  }
  if (name === "klogline.html") return viewer;
  const base64 = document.querySelector(`script[data-asset="${name}"]`)?.textContent ?? "";
  const packed = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).blob();
}

Object.assign(globalThis, { klogline: { asset } });
try {
  await init({ module_or_path: await (await asset("app_bg.wasm")).arrayBuffer() });
} catch (error) {
  // After a panic the page has said what happened itself.
  if (!document.querySelector("main")) {
    const main = Object.assign(document.createElement("main"), { className: "crashed" });
    main.dataset["state"] = "error";
    main.textContent = `klogline could not start. It needs a current browser with WebAssembly.\n\n${String(error)}`;
    document.body.replaceChildren(main);
  }
}
