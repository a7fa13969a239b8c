// For the generator: the connectors, and the options that statements take.
export * from "../builtins.js";
export * from "../connect/columns.js";
export * from "../connect/dialects.js";
export * from "../connect/files/pattern.js";
export * from "../connect/lookup.js";
export * from "../connect/options.js";
export * from "../connect/secrets/login.js";
export * from "../connect/secrets/masking.js";
export * from "../connect/secrets/open.js";
export * from "../engine/sizing.js";
export * from "../hosts/sql/options.js";
