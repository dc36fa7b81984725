// Prints what an input threw, in the form that src/kinds/javascript/crash.c reads.
"use strict";
const { existsSync, writeSync } = require("node:fs");
const { inspect, stripVTControlCharacters } = require("node:util");
const { digest } = require("./layout.cjs");
const { toPath } = require("./sources.cjs");

const FRAME = /^\s+at (?:async )?(?:(.*?) \((.*):(\d+):(\d+)\)|(.*):(\d+):(\d+))$/;
const MAX_CAUSES = 16;
const TOKEN_FRAMES = 4;
const TOKEN_DIGITS = 16;
const MESSAGE_CHARACTERS = 1000;

/** The harness may have replaced the console. */
const print = (text) => void writeSync(2, `\n${text}\n`);

/** How a function was reached differs between calls and between versions of Node. */
const plainName = (name = "<anonymous>") =>
  name.replace(/ \[as .*\]$/, "").replace(/^(new |(Object|Module|Function|module|exports)\.)+/, "");

/** As they ran, without those of Node, Jazzer.js and these scripts. A message may imitate frames. */
function framesOf(error) {
  const stack = typeof error?.stack === "string" ? error.stack : "";
  const message = typeof error?.message === "string" ? error.message : "";
  const start =
    message.includes("\n") && stack.includes(message) ? stack.indexOf(message) + message.length : 0;
  return stack
    .slice(start)
    .split("\n")
    .slice(1)
    .flatMap((line) => {
      const [, name, ...rest] = FRAME.exec(line) ?? [];
      const [url, row, column] = rest.filter(Boolean);
      const file = toPath(url ?? "");
      const isOurs = file.startsWith(`${__dirname}/`) || file.includes("/@jazzer.js/");
      return file[0] === "/" && !isOurs
        ? { name: plainName(name), file, line: +row, column: column - 1 }
        : [];
    });
}

/** The innermost cause that has frames. */
function decisive(error) {
  let chosen = error;
  for (let depth = 0, at = error?.cause; at && depth < MAX_CAUSES; depth++, at = at.cause)
    if (framesOf(at).length) chosen = at;
  return chosen;
}

function typeOf(error) {
  if (typeof error?.message !== "string") return "thrown value";
  const name = error.name && error.name !== "Error" ? error.name : error.constructor?.name;
  return String(name && name !== "Object" ? name : "Error").replace(/[^\w$.]+/g, "_");
}

/** The same for two errors from one place. It is cheap, because no source map is read. */
function tokenOf(thrown) {
  const error = decisive(thrown);
  const places = framesOf(error)
    .slice(0, TOKEN_FRAMES)
    .map(({ file, line }) => [file, line]);
  return digest(typeOf(error), places).slice(0, TOKEN_DIGITS);
}

class Reporter {
  constructor(layout, plan, sources) {
    Object.assign(this, { layout, sources, copied: new Set(plan.sources) });
  }

  /** A file of the project has its relative path. Others have the path where they can be read. */
  printStack(heading, error) {
    const lines = framesOf(error)
      .filter(({ file }) => existsSync(file))
      .map((frame) => {
        const { file, line } = this.sources.ofFrame(frame);
        const relative = this.layout.relative(file);
        return `    at ${frame.name} (${this.copied.has(relative) ? relative : file}:${line})`;
      });
    print([`== JavaScript ${heading}`, ...lines].join("\n"));
  }

  printError(thrown, isDetection) {
    const error = isDetection ? thrown : decisive(thrown);
    const text = typeof error?.message === "string" ? error.message : inspect(error);
    const message = stripVTControlCharacters(text).trim().slice(0, MESSAGE_CHARACTERS);
    const heading = isDetection
      ? `detector: ${message.replace("\n", ": ")}`
      : `exception: ${typeOf(error)}: ${message}`;
    this.printStack(heading.replace(/\s+/g, " "), error);
  }
}

module.exports = { Reporter, print, tokenOf };
