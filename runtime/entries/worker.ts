// For the generator: serving runs on other machines.
export * from "../hosts/nats/worker.js";
