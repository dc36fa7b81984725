// fast-json-patch with its validation on, behind JSON-RPC.
// @ts-check
const readline = require("node:readline");
const { applyPatch } = require("fast-json-patch");

/** @type {{id: string, doc: unknown}[]} */
let documents = [];

/** @type {(method: string, params: Record<string, any>) => object} */
const answer = (method, params) => {
  if (method === "list") return { documents };
  if (method === "reset") {
    documents = [];
  } else if (method === "create") {
    if (!("doc" in params)) throw new Error("there is no document");
    documents.push({ id: `d${documents.length}`, doc: params.doc });
  } else {
    const item = documents.find(({ id }) => id === params.id);
    if (!item) throw new Error("there is no such document");
    const patched = applyPatch(item.doc, params.patch, true, false).newDocument;
    // Only JSON is kept, whatever the library has left in it.
    item.doc = JSON.parse(JSON.stringify({ patched })).patched;
  }
  return {};
};

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  let reply;
  try {
    reply = { result: answer(method, params) };
  } catch (error) {
    reply = { error: { code: -32602, message: String(error).split("\n")[0] } };
  }
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...reply })}\n`);
});
