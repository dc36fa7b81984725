// Runs one input through the harness and Jazzer.js's detectors.
"use strict";
const { AsyncLocalStorage } = require("node:async_hooks");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

/** `run` takes the input and gives a failure or null, in a promise if the harness is asynchronous. */
class Harness {
  #inputs = new AsyncLocalStorage();
  #trial = 0;
  #latest = { input: Buffer.alloc(0), trial: 0 };
  #stray = null; // a failure that came after its input had returned
  #interrupt = null;
  isRunning = false;
  stopRequest = null; // under JAZZER_SYNC, SIGINT arrives as a finding

  static async load(plan, layout, name) {
    const exported = await import(pathToFileURL(plan.entry));
    const owner = typeof exported[name] === "function" ? exported : exported.default;
    if (typeof owner?.[name] !== "function")
      throw new Error(
        `${layout.relative(layout.harness)} exports no function called ${name}; \`binary\` names another`,
      );
    return new Harness(plan, owner[name]);
  }

  constructor(plan, fuzz) {
    this.callbacks = require(path.join(plan.core, "dist/callback")).getCallbacks();
    this.findings = require(path.join(plan.core, "dist/finding"));
    const withDone = (data) =>
      new Promise((resolve, reject) =>
        fuzz(data, (error) => (error == null ? resolve() : reject(error)))?.catch?.(reject),
      );
    this.fuzz = fuzz.length > 1 ? withDone : fuzz;
    for (const event of ["uncaughtException", "unhandledRejection"])
      process.on(event, (error) => this.#noteStray(error));
  }

  #failure(input, error) {
    let detection = this.findings.clearFirstFinding();
    if (detection instanceof this.findings.FuzzerSignalFinding && detection.exitCode === 0) {
      this.stopRequest = detection;
      detection = null;
    }
    return detection
      ? { input, error: detection, isDetection: true }
      : error && { input, error: error.value };
  }

  /** An error of a timer or a forgotten promise belongs to the input that started it. */
  #noteStray(value) {
    const { input, trial } = this.#inputs.getStore() ?? this.#latest;
    const failure = this.#failure(input, { value });
    if (trial !== this.#trial) return;
    this.#stray ??= failure;
    this.#interrupt?.();
  }

  /** What they have left behind is no failure of the inputs that follow. */
  disownEarlierInputs() {
    this.#latest = { ...this.#latest, trial: ++this.#trial };
    this.#stray = null;
  }

  takeStray() {
    const stray = this.#stray;
    this.#stray = null;
    return stray;
  }

  #finish(input, error) {
    this.#interrupt = null;
    this.isRunning = false;
    this.callbacks.runAfterEachCallbacks();
    return this.#failure(input, error) ?? this.takeStray();
  }

  run(data) {
    const input = Buffer.from(data); // the harness may change its own
    this.#latest = { input, trial: this.#trial };
    let result;
    this.isRunning = true;
    try {
      this.callbacks.runBeforeEachCallbacks();
      result = this.#inputs.run(this.#latest, this.fuzz, data);
    } catch (value) {
      return this.#finish(input, { value });
    }
    if (typeof result?.then !== "function") return this.#finish(input, null);
    return new Promise((resolve) => {
      this.#interrupt = () => resolve(null);
      result.then(
        () => resolve(null),
        (value) => resolve({ value }),
      );
    }).then((error) => this.#finish(input, error));
  }
}

module.exports = { Harness };
