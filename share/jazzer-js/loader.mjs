// Node's hook for ES modules, which runs in a thread of its own. The main thread instruments them,
// so that Babel is loaded once and all modules share one set of counters.
import { fileURLToPath } from "node:url";

const waiting = new Map();
let port;

export function initialize(data) {
  port = data.port;
  port.on("message", ({ url, code }) => {
    waiting.get(url)(code);
    waiting.delete(url);
  });
}

export async function load(url, context, next) {
  const loaded = await next(url, context);
  if (loaded.format !== "module" || !url.startsWith("file:")) return loaded;
  const code =
    typeof loaded.source === "string" ? loaded.source : new TextDecoder().decode(loaded.source);
  const source = await new Promise((resolve) => {
    waiting.set(url, resolve);
    port.postMessage({ url, file: fileURLToPath(url), code });
  });
  return { ...loaded, source };
}
