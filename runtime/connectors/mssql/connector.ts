import type { Server } from "../../connect/connector.js";
import { bulkOptions } from "./options.js";

/** SQL Server. */
export const mssql: Server = {
  kind: "server",
  name: "mssql",
  title: "SQL Server",
  writeOptions: bulkOptions,
  open: async (login) => (await import("./database.js")).sqlServer(login),
  dialect: async () => (await import("./dialect.js")).DIALECT,
};
