// For the generator: the start of a run's thread, with nothing else to load first.
export { startSpareThread } from "../engine/run/spare-thread.js";
