// JSON Patch, by RFC 6902. A patch that is not valid gives undefined.
// @ts-check

class Invalid extends Error {}

/** @type {(condition: unknown) => void} */
const need = (condition) => {
  if (!condition) throw new Invalid();
};

/** @type {(value: unknown) => boolean} */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @type {(value: unknown) => any} */
const clone = (value) => JSON.parse(JSON.stringify(value));

/** @type {(pointer: any) => string[]} */
const tokensOf = (pointer) => {
  need(typeof pointer === "string" && /^(\/|$)/.test(pointer) && !/~(?![01])/.test(pointer));
  return pointer.split("/").map((/** @type {string} */ token) => token.replaceAll("~1", "/").replaceAll("~0", "~"));
};

// The container and the key that a pointer names. The document is the member "" of `parent`.
/** @type {(parent: any, tokens: string[], adding: boolean) => [any, any]} */
const locate = (parent, [token, ...rest], adding) => {
  const isNew = adding && !rest.length;
  /** @type {string | number} */
  let key = token;
  if (Array.isArray(parent)) {
    need(/^(-|0|[1-9][0-9]*)$/.test(token));
    key = token === "-" ? parent.length : Number(token);
    need(key < parent.length + Number(isNew));
  } else {
    need(isObject(parent) && (isNew || Object.hasOwn(parent, token)));
  }
  return rest.length ? locate(parent[key], rest, adding) : [parent, key];
};

/** @type {(a: any, b: any) => boolean} */
const equal = (a, b) => {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  const keys = Object.keys(a);
  if (Array.isArray(a) !== Array.isArray(b) || keys.length !== Object.keys(b).length) return false;
  return keys.every((key) => Object.hasOwn(b, key) && equal(a[key], b[key]));
};

/** @type {(parent: any, key: any) => void} */
const remove = (parent, key) => void (Array.isArray(parent) ? parent.splice(key, 1) : delete parent[key]);

/** @type {(root: object, operation: any) => void} */
const apply = (root, operation) => {
  need(isObject(operation));
  const { op } = operation;
  const path = tokensOf(operation.path);
  const carries = op === "move" || op === "copy";
  need(carries || op === "remove" || (["add", "replace", "test"].includes(op) && "value" in operation));
  let { value } = operation;
  if (carries) {
    const source = tokensOf(operation.from);
    const [parent, key] = locate(root, source, false);
    need(op === "copy" || path.length <= source.length || source.some((token, i) => token !== path[i]));
    value = clone(parent[key]);
    if (op === "move") remove(parent, key);
  }
  const [parent, key] = locate(root, path, carries || op === "add");
  if (op === "test") need(equal(parent[key], value));
  else if (op === "remove") remove(parent, key);
  else if (op !== "replace" && Array.isArray(parent)) parent.splice(key, 0, value);
  else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
};

/** @type {(document: unknown, patch: any) => any} */
const patched = (document, patch) => {
  const root = { "": clone(document) };
  try {
    need(Array.isArray(patch));
    for (const operation of patch) apply(root, operation);
  } catch (error) {
    if (error instanceof Invalid) return undefined;
    throw error;
  }
  return root[""];
};

module.exports = { isObject, patched };
