import type { Connection, Doomed, Load, Loading } from "../../connect/database/database.js";
import { sqlName } from "../../connect/sql/quote.js";
import { PlaypenError } from "../../core/errors.js";
import type { Field } from "../../core/table.js";
import { SEQUENCES_SQL, TAKES_COPY_SQL } from "./catalogue.js";
import type { PgColumn } from "./columns.js";

/** What a load needs of its connection. */
export interface LoadSession extends Pick<Connection, "execute"> {
  /** Runs a statement, and gives how many rows it has changed. */
  change(sql: string): Promise<number>;
  copyIn(sql: string, path: string): Promise<void>;
}

/** How a field's text reaches its column: the type that it is copied as, and the expression that then gives its value. */
interface Route {
  readonly name: string;
  readonly type: string;
  readonly value: string;
  /** What others would have stored for the same value, if that differs. */
  readonly theirs?: string;
}

/** Copies staged rows straight into a plain table, and into any other target by way of a temporary one. */
export class PgLoading implements Loading {
  private readonly routes: readonly Route[];
  private readonly names: string;
  private isStaged = false;

  constructor(
    private readonly session: LoadSession,
    private readonly load: Load,
    /** The name of the temporary table. */
    private readonly rows: string,
  ) {
    this.routes = load.table.fields.map((field, at) => routeOf(field, load.columns[at] as PgColumn));
    this.names = this.routes.map(({ name }) => name).join(", ");
  }

  async remove(guard: (doomed: Doomed | undefined) => Promise<void>): Promise<number> {
    const { target, replaces } = this.load;
    const keys = typeof replaces === "string" ? undefined : replaces.map((at) => this.routes[at] as Route);
    if (keys !== undefined) {
      await this.stage();
      await this.session.execute(`analyze ${this.rows}`);
    }
    // Arrays are equal when both hold null, and unlike `is not distinct from` they can be hashed.
    const arriving = new Set(
      [false, true].map((isTheirs) =>
        keys?.map(({ value, theirs = value }) => `array[${isTheirs ? theirs : value}]`).join(", "),
      ),
    );
    const selects = [...arriving]
      .map((list) => `select ${list} from ${this.rows} as new`)
      .join(" union all ");
    const doomed =
      keys &&
      ((alias: string): string =>
        `(${keys.map(({ name }) => `array[${alias}.${name}]`).join(", ")}) in (${selects})`);
    await guard(doomed);
    return this.session.change(`delete from ${target.sql}${doomed ? ` as old where ${doomed("old")}` : ""}`);
  }

  async insert(): Promise<void> {
    const { session, routes, names, rows } = this;
    const { target, path } = this.load;
    const isDirect = !this.isStaged && routes.every(({ name, value }) => value === `new.${name}`);
    if (isDirect && (await session.execute(TAKES_COPY_SQL, [target.sql]))[0]?.[0] === "t") {
      await session.copyIn(`copy ${target.sql} (${names}) from stdin`, path);
    } else {
      await this.stage();
      await session.execute(
        `insert into ${target.sql} (${names}) overriding system value select ${routes.map(({ value }) => value).join(", ")} from ${rows} as new`,
      );
      await session.execute(`drop table ${rows}`);
    }
    await this.advanceSequences();
  }

  private async stage(): Promise<void> {
    if (this.isStaged) return;
    this.isStaged = true;
    await this.session.execute(
      `create temporary table ${this.rows} (${this.routes.map(({ name, type }) => `${name} ${type}`).join(", ")})`,
    );
    await this.session.copyIn(`copy ${this.rows} from stdin`, this.load.path);
  }

  /** Moves each sequence past the values that were written to its column. It never moves back. */
  private async advanceSequences(): Promise<void> {
    const { session, load } = this;
    const written = load.columns
      .filter(({ kind }) => kind === "integer" || kind === "decimal")
      .map(({ name }) => name);
    const found =
      written.length === 0 ? [] : ((await session.execute(SEQUENCES_SQL, [load.target.sql])) as string[][]);
    for (const [table, column = "", sequence = "", rises, maySet, mayRead] of found.filter(([, name = ""]) =>
      written.includes(name),
    )) {
      const [extreme, passes] = rises === "t" ? ["max", ">"] : ["min", "<"];
      const last = mayRead === "t" ? "pg_sequence_last_value($1::regclass)" : "case when $1 = '' then 0 end";
      const [[furthest] = []] = await session.execute(
        `select furthest from (select ${extreme}(${sqlName(column)})::bigint as furthest from ${table}) as t where coalesce(furthest ${passes} ${last}, true)`,
        [sequence],
      );
      if (!furthest) continue;
      if (maySet !== "t") {
        throw new PlaypenError(
          `the sequence ${sequence} has to move past the values written to ${column}, or it would give them again; grant this login UPDATE on it, or leave that field out`,
        );
      }
      await session.execute(
        `select setval($1::regclass, $2::bigint) where $2::bigint ${passes}= nextval($1::regclass)`,
        [sequence, furthest],
      );
    }
  }
}

/** The text of `money`, and of a day with a zone, would be read by the server's own settings. */
function routeOf({ type }: Field, column: PgColumn): Route {
  const name = sqlName(column.name);
  const { base = "" } = column;
  if (base.startsWith("money"))
    return { name, type: base.replace("money", "numeric"), value: `new.${name}::${column.type}` };
  if (type === "date" && base.endsWith(" with time zone"))
    return {
      name,
      type: "timestamp",
      value: `(new.${name} at time zone 'UTC')::${column.type}`,
      theirs: `new.${name}::${column.type}`,
    };
  return { name, type: column.type, value: `new.${name}` };
}
