// Runs a harness that build.cjs has prepared. Start it in the project's root.
//
//   node run.cjs OUT HARNESS FUNCTION [OPTION | ARGUMENT_OF_LIBFUZZER]...
//
//   --record=FILE   says there what the inputs have run; with --lines, as LCOV
//   --ignore=A,B    goes on past the errors that have these tokens
//   --serve         runs given inputs, by the protocol of src/runner/external_probe.h
"use strict";
const { createHash } = require("node:crypto");
const { readFileSync, readSync, writeFileSync } = require("node:fs");
const path = require("node:path");
const { setImmediate: nextTurn, setTimeout: sleep } = require("node:timers/promises");
const { Harness } = require("./harness.cjs");
const { Instrumentation } = require("./instrument.cjs");
const { Layout } = require("./layout.cjs");
const { Record } = require("./record.cjs");
const { Reporter, print, tokenOf } = require("./report.cjs");
const { startSampler } = require("./sampler.cjs");
const { Sources } = require("./sources.cjs");

const FOUND = 77; // libFuzzer's status for a crash
const STACK_FRAMES = 100; // enough to show the cycle of a recursion
const SETTLE_MS = 100;

const [out, harnessPath, functionName, ...words] = process.argv.slice(2);
const flagValue = (flag) =>
  words.findLast((word) => word.startsWith(`${flag}=`))?.slice(flag.length + 1);
const { exit } = process;

async function countPending() {
  await nextTurn();
  return process.getActiveResourcesInfo().length;
}

/** Gives the timers and requests that inputs have left behind a moment to fail. */
async function settle(pendingBefore) {
  for (let waited = 0; waited < SETTLE_MS && (await countPending()) > pendingBefore; waited++)
    await sleep(1);
}

/** Once a prototype is changed, the detector would blame every later input too. */
const spoilsProcess = ({ isDetection, error }) =>
  isDetection && error.message.startsWith("Prototype Pollution");

/** Undefined at the end of stdin. */
function readRequest() {
  const bytes = [];
  for (const byte = Buffer.alloc(1); readSync(0, byte); bytes.push(byte[0]))
    if (byte[0] === 10) return Buffer.from(bytes).toString();
}

async function serve({ harness, reporter, record, instrumentation }) {
  const step = startSampler(reporter);
  for (let list = readRequest(); list; list = readRequest()) {
    const files = readFileSync(list, "utf8").split("\n").filter(Boolean);
    harness.disownEarlierInputs();
    const pendingBefore = await countPending();
    let failure = null;
    for (let i = 0; i < files.length && !failure; i++) {
      const data = readFileSync(files[i]);
      instrumentation.clearCounters();
      print(`Running: ${files[i]}`);
      step();
      failure = await harness.run(data);
      await (i + 1 < files.length || failure ? nextTurn() : settle(pendingBefore));
      step();
      failure ??= harness.takeStray();
      record.noteInput();
      if (failure) reporter.printError(failure.error, failure.isDetection);
      else print(`Executed ${files[i]}`);
    }
    record.noteTrial();
    if (failure && spoilsProcess(failure)) return FOUND;
    print(`Finished ${list}`);
  }
  return 0;
}

async function fuzz({ core, options, harness, reporter, record, instrumentation }) {
  const ignored = new Set(flagValue("--ignore")?.split(","));
  const pendingBefore = await countPending();
  let executions = 0;
  let found = false;

  function stopsAt(failure) {
    const token = spoilsProcess(failure) ? null : tokenOf(failure.error);
    if (ignored.has(token)) {
      instrumentation.clearCounters(); // or the input would go into the corpus
      return false;
    }
    const name = `${flagValue("-artifact_prefix") ?? ""}crash-${createHash("sha1").update(failure.input).digest("hex")}`;
    reporter.printError(failure.error, failure.isDetection);
    writeFileSync(name, failure.input);
    print(`${token ? `DEDUP_TOKEN: ${token}\n` : ""}stat::number_of_executed_units: ${executions}`);
    found = true;
    return true;
  }

  function conclude(failure) {
    record.noteInput();
    if (failure && stopsAt(failure)) throw new Error("an input has failed");
    if (harness.stopRequest) throw harness.stopRequest;
  }

  const isSync = options.get("sync");
  const { error } = await core.startFuzzingNoInit((data) => {
    executions++;
    const outcome = harness.run(data);
    if (!(outcome instanceof Promise)) return conclude(outcome);
    if (isSync) throw new Error("the harness is asynchronous, so JAZZER_SYNC must not be set");
    return outcome.then(conclude);
  }, options);
  if (error && !found) throw error;
  if (!found) await settle(pendingBefore);
  const stray = found ? null : harness.takeStray();
  return found || (stray && stopsAt(stray)) ? FOUND : 0;
}

async function main() {
  const layout = new Layout(out, harnessPath);
  const plan = JSON.parse(readFileSync(layout.planFile, "utf8"));
  const sources = new Sources();
  const reporter = new Reporter(layout, plan, sources);
  process.chdir(plan.folder || ".");
  const core = require(plan.core);
  const hooks = JSON.parse(process.env.JAZZER_CUSTOM_HOOKS ?? "[]");
  const options = new core.OptionsManager(core.OptionSource.DefaultCLIOptions).merge(
    {
      fuzzerOptions: ["-seed=1", ...words.filter((word) => !word.startsWith("--"))],
      timeout: 1000 * (flagValue("-timeout") ?? 1),
      customHooks: hooks.map((file) => path.resolve(layout.root, plan.folder, file)),
      mode: "fuzzing",
      expectedErrors: [],
      idSyncFile: "",
    },
    core.OptionSource.CommandLineArguments,
  );
  core.registerGlobals(options);
  const instrumentation = new Instrumentation({
    layout,
    plan,
    sources,
    options,
    measuresLines: words.includes("--lines"),
  });
  instrumentation.attach(await core.initFuzzing(options));
  // Stacks are mapped only when they are printed, and not for each error that the harness catches.
  Error.prepareStackTrace = undefined;
  Error.stackTraceLimit = STACK_FRAMES;
  const harness = await Harness.load(plan, layout, functionName).catch((error) => {
    reporter.printStack(
      `setup failed: ${error?.stack?.split("\n    at ")[0] ?? error}`.replaceAll(
        `${layout.root}/`,
        "",
      ),
      error,
    );
    exit(1);
  });
  process.on("exit", (status) => {
    const caller = {};
    Error.captureStackTrace(caller, exit);
    if (harness.isRunning) reporter.printStack(`exception: exit: status ${status}`, caller);
  });
  const parts = {
    core,
    options,
    harness,
    reporter,
    instrumentation,
    record: new Record(flagValue("--record"), instrumentation),
  };
  return words.includes("--serve") ? serve(parts) : fuzz(parts);
}

// Node would exit if an input's promise never settled, and that is a hang.
setInterval(() => {}, 1 << 30);
main().then(exit, (error) => {
  print(`error: ${error.message}`);
  exit(1);
});
