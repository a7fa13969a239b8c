import type { Server } from "../../connect/connector.js";
import { delimitedDecoder } from "../../connect/text/decode.js";

/** PostgreSQL. */
export const pg: Server = {
  kind: "server",
  name: "pg",
  title: "PostgreSQL",
  decoder: delimitedDecoder,
  open: async (login) => (await import("./database.js")).postgres(login),
  dialect: async () => (await import("./dialect.js")).DIALECT,
};
