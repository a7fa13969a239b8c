import {
  BATCH_BYTES,
  BATCH_ROWS,
  LEFT_OUT,
  rowSizeOf,
  sliceBatch,
  type Batch,
  type Column,
} from "../../batch/batch.js";
import { ColumnBuilder, gatherColumn } from "../../batch/column-builder.js";
import { compile, memoized } from "../../batch/compile.js";
import type { ValueType } from "../../batch/types/type.js";
import { valueTypeOf } from "../../batch/types/value-type.js";
import { didYouMean } from "../../connect/errors.js";
import { viewOf } from "../../core/bytes.js";
import { faultsOf, normalized, refusal } from "../../core/check.js";
import { isDecimal } from "../../core/decimal.js";
import { atPlace, quote, show, type PlaypenError } from "../../core/errors.js";
import { ruleOf, type Rule } from "../../core/rules.js";
import type { Field, TableShape } from "../../core/table.js";
import { MisuseError } from "../failure.js";
import type { NodeStage } from "./node.js";

const NO_CHANGES = {};

/** The batch that `worker` is being called on. */
export interface Input {
  readonly batch: Batch;
  readonly table: TableShape;
  /** The fields that its row objects have, if not all. The node then cannot change them, but for an array's elements. */
  readonly held: readonly string[] | undefined;
}

/** The row that `worker` has been called with: its index, the node's object, and that object's values as they came. */
export interface Current {
  index: number;
  row: object;
  original: object;
}

type Apply = (changes: object, row: object | undefined, original: object | undefined, poster: Poster) => void;

/** One output of a node. It stores only the fields that a post changes. The others are taken from the input a column at a time. */
export class Poster {
  /** How many of the gathered rows are final, while a call that may be rejected lasts. */
  mark: number | undefined;
  length = 0;
  /** For the compiled code: the columns that posts have changed, and the bytes of the gathered rows. */
  builders: Array<ColumnBuilder | undefined> = [];
  bytes = 0;

  private input: Input | undefined;
  private copying: Apply | undefined;
  private readonly applierOf = memoized((table: TableShape | undefined) =>
    applier(this.table, table, this.input?.held),
  );
  /** For each field, the index of the input's field that it copies, or -1. */
  private readonly originsOf = memoized(({ fields }: TableShape) => {
    const indexes = new Map(fields.map(({ name }, at) => [name, at]));
    return this.table.fields.map(({ name }) => indexes.get(name) ?? -1);
  });
  /** How many rows the next batch is likely to have. */
  private room = 16;
  /** The input row that was last measured, and its bytes. */
  private sized = -1;
  private rowSize = 0;
  private origins: readonly number[] = [];
  /** For each gathered row, the index of the input row that it copies, or -1. */
  private readonly sources = new Int32Array(BATCH_ROWS);
  private readonly misfits: Array<[Field, unknown]> = [];
  private readonly types: readonly ValueType[];
  private readonly rules: ReadonlyArray<Rule | undefined>;
  private readonly names: ReadonlySet<string>;
  /** Nearly every call has the names of the one before, and comparing beats looking up. */
  private readonly lastNames: string[] = [];

  constructor(
    readonly table: TableShape,
    private readonly unread: readonly number[],
    private readonly send: (batch: Batch, isFinal: boolean) => void,
  ) {
    this.types = table.fields.map(valueTypeOf);
    this.rules = table.fields.map(ruleOf);
    this.names = new Set(table.fields.map(({ name }) => name));
  }

  /** Sends on what has been gathered, and starts on the next batch of input, or on none. */
  begin(input: Input | undefined): void {
    this.flush();
    [this.input, this.sized] = [input, -1];
    this.copying = input && this.applierOf(input.table);
    this.origins = input ? this.originsOf(input.table) : [];
  }

  /** Checks and adds a row. If it throws, nothing has been added. */
  post(given: unknown, current: Current | undefined): void {
    const changes = this.checked(given === undefined ? NO_CHANGES : given);
    if (this.length === BATCH_ROWS || this.bytes >= BATCH_BYTES) this.flush();
    const { length, sources } = this;
    const index = (sources[length] = current === undefined ? -1 : current.index);
    try {
      const apply = current === undefined ? this.applierOf(undefined) : (this.copying as Apply);
      apply(changes, current?.row, current?.original, this);
      if (this.misfits.length > 0) throw this.misfit();
    } catch (error) {
      this.misfits.length = 0;
      this.truncate(length);
      throw atPlace(`cannot post to ${this.table.name}`, error);
    }
    // A row's first copy is no more than the input holds.
    if (length > 0 && index >= 0 && sources[length - 1] === index)
      this.bytes +=
        this.sized === index
          ? this.rowSize
          : (this.rowSize = rowSizeOf((this.input as Input).batch, (this.sized = index)));
    this.length = length + 1;
  }

  /** For the compiled code: gives a field of the new row its value. */
  set(index: number, value: unknown): void {
    const field = this.table.fields[index] as Field;
    const type = this.types[index] as ValueType;
    const fits =
      value === null
        ? !field.required
        : type.is(value) &&
          (this.rules[index]?.(value) ?? true) &&
          !(field.required && Number.isNaN(value)) &&
          !((value as unknown[]).length > (field.arraylen ?? Infinity));
    if (!fits) {
      const mended = normalized(field, value);
      return Object.is(mended, value) ? void this.misfits.push([field, value]) : this.set(index, mended);
    }
    const builder = (this.builders[index] ??= new ColumnBuilder(type, this.room));
    if (builder.length < this.length) builder.gather(this.origin(index), this.sources, this.length);
    const { size } = builder;
    builder.push(value);
    this.bytes += builder.size - size;
  }

  /** For the compiled code: checks a copied field that is required here, but not in the input. */
  require(index: number): void {
    const [field, row] = [this.table.fields[index] as Field, this.sources[this.length] as number];
    const { valid, data } = this.origin(index) as Column;
    if (valid[row] === 0) this.misfits.push([field, null]);
    else if (field.type === "num" && Number.isNaN(viewOf(data).getFloat64(row * 8, true)))
      this.misfits.push([field, NaN]);
  }

  /** Takes back all but the first rows. */
  truncate(length: number): void {
    this.length = length;
    for (const builder of this.builders)
      if (builder !== undefined && builder.length > length) builder.length = length;
  }

  flush(): void {
    const { length, builders, mark = length } = this;
    [this.length, this.bytes, this.builders, this.mark] = [0, 0, [], this.mark && 0];
    if (length === 0) return;
    this.room = Math.min(BATCH_ROWS, length + (length >> 3));
    const sources = this.sources.subarray(0, length);
    const first = sources[0] as number;
    // Where each row has been posted once, its unchanged columns are shared.
    const shared =
      first >= 0 && isRun(sources)
        ? sliceBatch((this.input as Input).batch, first, first + length)
        : undefined;
    const columns = this.types.map((type, index): Column => {
      const builder = builders[index];
      if (this.unread.includes(index)) return LEFT_OUT;
      if (builder === undefined)
        return shared?.columns[this.origins[index] ?? -1] ?? gatherColumn(type, this.origin(index), sources);
      builder.gather(this.origin(index), sources, length);
      return builder.finish();
    });
    const batch = { length, columns, places: undefined };
    if (mark > 0) this.send(sliceBatch(batch, 0, mark), true);
    if (mark < length) this.send(sliceBatch(batch, mark, length), false);
  }

  private origin(index: number): Column | undefined {
    return this.input?.batch.columns[this.origins[index] ?? -1];
  }

  private checked(changes: unknown): object {
    if (typeof changes !== "object" || changes === null)
      throw this.misuse(`expected an object of fields, got ${show(changes)}`);
    const { lastNames, names } = this;
    let position = 0;
    for (const name in changes) {
      if (lastNames[position] !== name) {
        if (!names.has(name)) throw this.misuse(`it has no field ${quote(name)}${didYouMean(name, names)}`);
        lastNames[position] = name;
      }
      if ((changes as Record<string, unknown>)[name] === undefined)
        throw this.misuse(`field ${quote(name)} is undefined; use null for a missing value`);
      position++;
    }
    if (position === 0 && changes !== NO_CHANGES && Symbol.toStringTag in changes)
      throw this.misuse(`expected an object of fields, got ${show(changes)}`);
    return changes;
  }

  /** A value of the wrong kind is a fault in the code. One that is missing or out of range may be the row's. */
  private misfit(): PlaypenError {
    const fields = this.misfits.map(([field]) => field);
    const problem = refusal(
      faultsOf(
        { ...this.table, fields },
        Object.fromEntries(this.misfits.map(([{ name }, value]) => [name, value])),
      ),
    );
    const isOfKind = ([field, value]: [Field, unknown]): boolean => {
      const { kind, typeOf } = valueTypeOf(field);
      if (typeOf !== "object") return value === null || typeof value === typeOf;
      return value === null || (kind === "list" ? Array.isArray(value) : isDecimal(value));
    };
    return this.misfits.every(isOfKind) ? problem : this.misuse(problem.message);
  }

  private misuse(problem: string): MisuseError {
    return new MisuseError(`cannot post to ${this.table.name}: ${problem}`);
  }
}

function isRun(indexes: Int32Array): boolean {
  for (let at = 1; at < indexes.length; at++)
    if (indexes[at] !== (indexes[at - 1] as number) + 1) return false;
  return true;
}

/** The outputs of a node. */
export function postersOf(stage: NodeStage): Poster[] {
  return stage.outputs.map(
    ({ name, table }, output) =>
      new Poster(table, stage.context.setup.unread.get(name) ?? [], (batch, isFinal) =>
        stage.put(output, batch, isFinal),
      ),
  );
}

/** A property, unless the object merely inherits it from `Object`, as every one does `constructor`. */
export function own(object: object, name: string): unknown {
  return name in Object.prototype && !Object.hasOwn(object, name) ? undefined : Reflect.get(object, name);
}

/** Compiles the code that calls `set` for each field of a post that its input row's column cannot stand for. */
function applier(output: TableShape, input: TableShape | undefined, held: Input["held"]): Apply {
  const copied = new Map(input?.fields.map((field) => [field.name, field]));
  const helpers: Record<string, unknown> = { own };
  const lines = output.fields.map((field, index) => {
    const { name, required } = field;
    const key = JSON.stringify(name);
    const given = name in Object.prototype ? `own(changes, ${key})` : `changes[${key}]`;
    const [{ width, kind }, rule] = [
      (helpers[`type${index}`] = valueTypeOf(field)),
      (helpers[`rule${index}`] = ruleOf(field)),
    ];
    // Here each field has calls of its own, which V8 can inline.
    const store = `if ((column = builders[${index}])?.length === at && at < column.valid.length && value === value && type${index}.is(value)${rule ? ` && rule${index}(value)` : ""}) {
      type${index}.store(column.view, at, value); column.valid[at] = 1; column.length = at + 1; poster.bytes += ${width}; } else`;
    const set = `{ ${width === 0 ? "" : store} poster.set(${index}, value); }`;
    const origin = copied.get(name);
    if (origin === undefined && required) return `value = ${given} ?? null; ${set}`;
    const orCopy = required && origin && !origin.required ? `else poster.require(${index});` : "";
    const mayHaveChanged = origin && (held === undefined || (kind === "list" && held.includes(name)));
    if (!mayHaveChanged) return `if ((value = ${given}) !== undefined) ${set} ${orCopy}`;
    const either = `if ((value = ${given}) === undefined) value = row[${key}] ?? null;`;
    return kind === "list"
      ? `${either} ${set}`
      : `${either} if (!Object.is(value, original[${key}])) ${set} ${orCopy}`;
  });
  return compile<(given: typeof helpers) => Apply>(
    ["helpers"],
    `const { ${Object.keys(helpers).join(", ")} } = helpers;
    return (changes, row, original, poster) => { const { builders, length: at } = poster; let value, column; ${lines.join("\n")} };`,
  )(helpers);
}
