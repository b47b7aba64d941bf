// The bindings that wasm-bindgen generates beside boot.js.
export default function init(options: { module_or_path: ArrayBuffer }): Promise<unknown>;
