// Preloaded into `gen`. For each block of undecoded bytes that is sent to a thread, it notes the thread in TASKS.
const { appendFileSync } = require("node:fs");
const { Worker } = require("node:worker_threads");

const post = Reflect.get(Worker.prototype, "postMessage");
Worker.prototype.postMessage = function (message, ...rest) {
  if (message?.task?.items[0].bytes) appendFileSync(process.env.TASKS, `${this.threadId}\n`);
  return post.call(this, message, ...rest);
};
