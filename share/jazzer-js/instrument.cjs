// Decides which files Jazzer.js instruments, and knows which of its counters belong to each.
"use strict";
const { createRequire, register } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { MessageChannel } = require("node:worker_threads");
const { print } = require("./report.cjs");

// The project's settings for Babel are those of its build, and may not work here.
const WITHOUT_SETTINGS = { configFile: false, babelrc: false, browserslistConfigFile: false };

/** Jazzer.js gives no counter to an arrow function whose body is an expression. */
const withBodies = () => ({
  visitor: { ArrowFunctionExpression: (place) => void place.ensureBlock() },
});

class Instrumentation {
  tested = []; // the files under test, each with the range of its counters
  uncovered = new Set(); // those that were loaded without counters
  #busy = false;

  constructor({ layout, plan, sources, options, measuresLines }) {
    Object.assign(this, { layout, plan, sources, measuresLines });
    this.firstSource = plan.sources.find((file) => !layout.isHelper(path.join(layout.root, file)));
    this.includes = process.env.JAZZER_INCLUDES
      ? options.get("includes").filter((part) => part !== "*")
      : [];
    this.excludes = process.env.JAZZER_EXCLUDES ? options.get("excludes") : [];
    this.tracker = globalThis.Fuzzer.coverageTracker;
    this.counters = this.tracker.coverageMap;
    const fromCore = createRequire(path.join(plan.core, "-"));
    this.babel = createRequire(fromCore.resolve("@jazzer.js/instrumentor"))("@babel/core");
    // Babel loads itself at its first use, which must not be inside Jazzer.js's hook on `require`.
    this.babel.transformSync("", WITHOUT_SETTINGS);
  }

  /** A project with no code but its harnesses tests its dependencies. */
  #isWanted(file) {
    const isDependency = this.layout.isDependency(file);
    const name = isDependency
      ? file.slice(file.indexOf("node_modules/"))
      : this.layout.relative(file);
    const matches = (parts) => parts.some((part) => name.includes(part));
    if (this.measuresLines) return !isDependency;
    return (
      matches(this.includes) || (!matches(this.excludes) && (!isDependency || !this.firstSource))
    );
  }

  #transform(file, code, plugins) {
    if (!plugins.length) return null;
    try {
      const result = this.babel.transformSync(code, {
        ...WITHOUT_SETTINGS,
        filename: file,
        sourceType: "unambiguous",
        parserOpts: { allowReturnOutsideFunction: true },
        inputSourceMap: false,
        sourceMaps: true,
        compact: false,
        comments: false,
        plugins: this.measuresLines ? plugins : [withBodies, ...plugins],
      });
      this.sources.instrumented.set(file, result);
      return result;
    } catch (error) {
      print(`${file} runs without coverage: ${error.message}`);
      return null;
    }
  }

  /** Babel loads parts of itself while it works, and those pass through here too. */
  #instrument(instrumentor, instrument, code, file) {
    if (this.#busy || file.includes("/@jazzer.js/") || file.startsWith(`${__dirname}/`))
      return null;
    const first = instrumentor.idStrategy._nextEdgeId;
    this.#busy = true;
    const result = instrument(code, file);
    this.#busy = false;
    const isHelper =
      file === this.plan.entry || (!this.layout.isDependency(file) && this.layout.isHelper(file));
    if (!isHelper && result && this.#isWanted(file))
      this.tested.push({ file, first, end: instrumentor.idStrategy._nextEdgeId });
    else if (!isHelper) this.uncovered.add(file);
    return result;
  }

  attach(instrumentor) {
    const instrument = instrumentor.instrument.bind(instrumentor);
    instrumentor.shouldInstrumentForFuzzing = (file) => !this.measuresLines && this.#isWanted(file);
    instrumentor.shouldCollectCodeCoverage = (file) => this.measuresLines && this.#isWanted(file);
    instrumentor.transform = (file, code, plugins) => this.#transform(file, code, plugins);
    instrumentor.instrument = (code, file) =>
      this.#instrument(instrumentor, instrument, code, file);

    // The same as Jazzer.js's own, without the checks of Buffer's methods.
    const counters = this.counters;
    this.tracker.incrementCounter = (id) => {
      counters[id] = (counters[id] % 255) + 1;
    };

    const { port1, port2 } = new MessageChannel();
    port1.on("message", ({ url, file, code }) =>
      port1.postMessage({ url, code: instrumentor.instrument(code, file)?.code ?? code }),
    );
    port1.unref();
    register(pathToFileURL(path.join(__dirname, "loader.mjs")), {
      data: { port: port2 },
      transferList: [port2],
    });
  }

  clearCounters() {
    this.counters.fill(0, 0, this.tracker.currentNumCounters);
  }

  /** One under test that has run since the counters were cleared. */
  fileThatRan() {
    return this.tested.find(({ first, end }) => {
      for (let id = first; id < end; id++) if (this.counters[id]) return true;
      return false;
    })?.file;
  }
}

module.exports = { Instrumentation };
