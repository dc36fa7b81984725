// Prints stacks of an input that takes long. No signal handler runs while JavaScript is busy, so a
// second thread interrupts it through the inspector's interface, which opens no port.
"use strict";
const { Worker, isMainThread, workerData } = require("node:worker_threads");

const INTERVAL_MS = 50;
const MAX_SAMPLES = 40;
const SAMPLE = "globalThis[Symbol.for('fuzzgate.sample')]()";

/** Returns a function to call before each input and after it. */
function startSampler(reporter) {
  const steps = new Int32Array(new SharedArrayBuffer(4)); // odd while an input runs
  globalThis[Symbol.for("fuzzgate.sample")] = () =>
    steps[0] % 2 && reporter.printStack("sample", new Error());
  new Worker(__filename, { workerData: steps, execArgv: [] }).unref();
  return () => Atomics.add(steps, 0, 1);
}

function watch(steps) {
  const session = new (require("node:inspector").Session)();
  let last = 0;
  let samples = 0;
  setInterval(() => {
    const step = Atomics.load(steps, 0);
    samples = step === last && step % 2 ? samples + 1 : 0;
    last = step;
    if (!samples || samples > MAX_SAMPLES) return;
    // While a session is open, Node announces at its exit that it waits for a debugger.
    session.connectToMainThread();
    session.post("Runtime.evaluate", { expression: SAMPLE });
    session.disconnect();
  }, INTERVAL_MS);
}

if (isMainThread) module.exports = { startSampler };
else watch(workerData);
