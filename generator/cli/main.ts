#!/usr/bin/env node
import { startSpareThread } from "../../runtime/entries/spare-thread.js";

// A run's thread takes as long to load as all that this one has to do first.
if (process.argv[2] === "run") startSpareThread();
await import("./program.js");
