// Preloaded into `gen`. From the start of a commit on, it counts each call that changes a disk or a server, and at
// the step in AT_STEP it sends the signal in SIGNAL. It lists the steps in STEPS, which all threads share.
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { Socket } = require("node:net");

const { AT_STEP, SIGNAL, STEPS } = process.env;
const { appendFileSync, existsSync, readFileSync } = fs;
let isCounting = false;

function step(what) {
  if (isCounting || (!existsSync(STEPS) && !what.includes("commit.jsonl"))) return;
  isCounting = true;
  appendFileSync(STEPS, `${what.replaceAll("\n", " ")}\n`);
  const count = readFileSync(STEPS, "utf8").split("\n").length - 1;
  isCounting = false;
  if (count !== Number(AT_STEP)) return;
  if (SIGNAL === "EIO") throw Object.assign(new Error("input/output error"), { code: "EIO" });
  process.kill(process.pid, SIGNAL);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30);
}

function watch(holder, name, describe) {
  const original = holder[name];
  holder[name] = function (...args) {
    const what = describe(...args);
    try {
      if (what) step(`${name} ${what}`);
    } catch (error) {
      return holder === fs.promises ? Promise.reject(error) : process.abort();
    }
    return original.apply(this, args);
  };
}

const named = (pattern) => (path) => typeof path === "string" && pattern.test(path) && path;
watch(fs, "openSync", (path, flags) => flags === "a" && named(/commit\.jsonl$/)(path));
watch(fs, "writeFileSync", named(/\.commit$/));
watch(fs, "renameSync", named(/run\.json$/));
watch(fs, "rmSync", (path) => existsSync(path) && named(/commit\.jsonl$|\.tmp$/)(path));
watch(fs.promises, "link", String);
watch(fs.promises, "rename", (_, to) => to);
watch(
  Socket.prototype,
  "write",
  (data) => /commit\0|^POST \S*uploadId/.exec(String(data.slice?.(0, 200)))?.[0],
);
syncBuiltinESMExports();
