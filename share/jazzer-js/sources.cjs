// Leads from a place in running code back to the source that it was made of.
"use strict";
const { existsSync, readFileSync } = require("node:fs");
const { SourceMap } = require("node:module");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const toPath = (name) => (name.startsWith("file:") ? fileURLToPath(name) : name);

/** The map that a compiler left in the file or beside it; null if there is none that can be read. */
function readMap(file) {
  try {
    const [, url] = [
      ...readFileSync(file, "utf8").matchAll(/^\/\/[#@] sourceMappingURL=(\S+)/gm),
    ].pop();
    const isInline = url.startsWith("data:");
    const place = isInline ? file : path.resolve(path.dirname(file), decodeURIComponent(url));
    const payload = JSON.parse(
      isInline ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64") : readFileSync(place),
    );
    const sources = payload.sources.map((name) =>
      path.resolve(
        path.dirname(place),
        toPath(payload.sourceRoot ?? ""),
        toPath(name.replace(/^webpack:\/\/[^/]*\/\.\//, "../")),
      ),
    );
    return new SourceMap({
      ...payload,
      sources: sources.map((source) => (existsSync(source) ? source : "")),
    });
  } catch {
    return null;
  }
}

/** Lines count from 1, and columns from 0. */
function follow(map, { line, column }) {
  const entry = map.findEntry(line - 1, column);
  return {
    file: entry.originalSource,
    line: entry.originalLine + 1,
    column: entry.originalColumn,
    isExact: entry.generatedLine === line - 1,
  };
}

class Sources {
  instrumented = new Map(); // by file: what Babel returned, which encodes its map on demand
  #maps = new Map();

  #mapOf(key, make) {
    if (!this.#maps.has(key)) this.#maps.set(key, make());
    return this.#maps.get(key);
  }

  /** For a place in a file on the disk. Null where a compiler has added code of its own. */
  original(place) {
    const map = this.#mapOf(place.file, () => readMap(place.file));
    if (!map) return place;
    let found = follow(map, place);
    if (!found.isExact) found = follow(map, { line: place.line, column: Infinity });
    return !found.isExact ? null : found.file ? found : place;
  }

  /** For a place in a stack, which has the lines of the instrumented code. */
  ofFrame(place) {
    const result = this.instrumented.get(place.file);
    if (result)
      place = {
        ...follow(
          this.#mapOf(result, () => new SourceMap(result.map)),
          place,
        ),
        file: place.file,
      };
    place.line ||= 1;
    return this.original(place) ?? place;
  }
}

module.exports = { Sources, toPath };
