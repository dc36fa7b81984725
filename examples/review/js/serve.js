// The review workflow: one JSON-RPC request on each line of stdin, one reply on stdout.
// @ts-check
const { randomUUID } = require("node:crypto");
const readline = require("node:readline");
const { isObject, patched } = require("./patching.js");

/** @typedef {Record<string, any>} Json */

const PEOPLE = ["ann", "bob", "cy", "dee"];
const LEADS = ["ann", "bob"];
const [NOT_FOUND, WRONG_STATUS, FORBIDDEN] = [-32001, -32002, -32003];
const [INVALID, NO_METHOD] = [-32602, -32601];

/** @type {Map<string, Json>} */
const tasks = new Map();

class Refusal extends Error {}

/** @type {(condition: unknown, code: number) => void} */
const need = (condition, code) => {
  if (!condition) throw new Refusal(String(code));
};

/** @type {(params: Json, ...statuses: string[]) => Json} */
const find = (params, ...statuses) => {
  const task = tasks.get(params.id) ?? {};
  need(task.id, NOT_FOUND);
  need(!statuses.length || statuses.includes(task.status), WRONG_STATUS);
  return task;
};

/** @type {typeof find} */
const own = (params, ...statuses) => {
  const task = find(params, ...statuses);
  need(params.actor === task.owner, FORBIDDEN);
  return task;
};

/** @type {(task: Json, fields: Json) => Json} */
const change = (task, fields) => {
  Object.assign(task, fields, { at: new Date().toISOString() });
  return { status: task.status, id: task.id };
};

/** @type {Record<string, (params: Json) => Json>} */
const methods = {
  reset() {
    tasks.clear();
    return {};
  },
  "workspace.get": () => ({ tasks: [...tasks.values()] }),
  "task.create"({ actor, title }) {
    need(PEOPLE.includes(actor), FORBIDDEN);
    need(typeof title === "string", INVALID);
    const task = { id: randomUUID(), title, owner: actor, details: { tags: ["new"], estimate: { days: 1 } } };
    tasks.set(task.id, task);
    return change(task, { status: "open", reviewers: [], votes: [], offer: null });
  },
  "task.edit"(params) {
    const task = own(params, "open", "active");
    const details = patched(task.details, params.patch);
    need(isObject(details), INVALID);
    return change(task, { details });
  },
  "task.start": (params) => change(own(params, "open"), { status: "active" }),
  "task.pause": (params) => change(own(params, "active", "review_requested"), { status: "paused" }),
  "task.resume"(params) {
    const task = own(params, "paused");
    return change(task, { status: task.reviewers.length ? "review_requested" : "active" });
  },
  "task.close": (params) => change(own(params, "approved"), { status: "closed" }),
  "review.request"(params) {
    const task = own(params, "active");
    /** @type {string[]} */
    const reviewers = params.reviewers;
    need(Array.isArray(reviewers) && reviewers.length, INVALID);
    need(reviewers.every((one) => PEOPLE.includes(one) && one !== task.owner), INVALID);
    need(new Set(reviewers).size === reviewers.length, INVALID);
    return change(task, { status: "review_requested", reviewers, offer: null });
  },
  "review.vote"(params) {
    const task = find(params, "review_requested");
    need(task.reviewers.includes(params.actor) && !task.votes.includes(params.actor), FORBIDDEN);
    const votes = [...task.votes, params.actor];
    const enough = 2 * votes.length > task.reviewers.length;
    return change(task, { votes, status: enough ? "approved" : "review_requested" });
  },
  "review.reject"(params) {
    const task = find(params, "review_requested");
    need(task.reviewers.includes(params.actor), FORBIDDEN);
    return change(task, { status: "active", reviewers: [], votes: [] });
  },
  "decide.override"(params) {
    const task = find(params, "review_requested");
    need(LEADS.includes(params.actor), FORBIDDEN);
    need(typeof params.reason === "string" && params.reason, INVALID);
    return change(task, { status: "approved" });
  },
  "handoff.offer"(params) {
    const task = own(params, "open", "active");
    need(PEOPLE.includes(params.to) && params.to !== task.owner, INVALID);
    return change(task, { offer: params.to });
  },
  "handoff.accept"(params) {
    const task = find(params);
    need(task.offer, WRONG_STATUS);
    need(params.actor === task.offer, FORBIDDEN);
    return change(task, { owner: task.offer, offer: null });
  },
};

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params = {} } = JSON.parse(line);
  let reply;
  try {
    need(Object.hasOwn(methods, method), NO_METHOD);
    reply = { result: methods[method](params) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    reply = { error: { code: Number(error.message), message: "not allowed" } };
  }
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...reply })}\n`);
});
