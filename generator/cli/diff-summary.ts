import { count, grouped, list, quote } from "../../runtime/entries/basics.js";
import type { Cause } from "../tools/audit/causes.js";
import type { ColumnResult, Comparison } from "../tools/diff/compare.js";
import type { DiffOutcome } from "../tools/diff/diff.js";
import type { Cell } from "../tools/diff/results.js";
import { isTalking, note, summarize } from "./print.js";
import { alignColumns } from "./terminal.js";

const MOST_COLUMNS_WITH_MOVERS = 12;
const MOST_CAUSES = 20;
const LONGEST_CELL = 40;

/** Prints what `gen diff` has found. */
export function printDiff(
  { causes, unknowns }: { causes: readonly Cause[]; unknowns: readonly string[] },
  outcomes: readonly DiffOutcome[],
): void {
  const why = causes
    .slice(0, MOST_CAUSES)
    .map(({ kind, name, old, new: now }) => [kind, name, `${old ?? "none"} -> ${now ?? "none"}`]);
  const parts = [
    ...(why.length === 0
      ? []
      : [
          [
            "What the runs were given",
            ...indented(alignColumns(why)),
            ...(causes.length > why.length ? [`  and ${grouped(causes.length - why.length)} more`] : []),
          ],
        ]),
    ...(unknowns.length === 0
      ? []
      : [[`The records cannot tell whether these were the same: ${list(unknowns)}`]]),
    ...outcomes.map((outcome) =>
      "verdict" in outcome ? [`${outcome.output}: ${outcome.verdict}`] : linesOf(outcome, outcome.output),
    ),
  ];
  summarize(parts.map((lines) => lines.join("\n")).join("\n\n"));
  // What has not been looked at is never left unsaid.
  for (const outcome of isTalking() ? [] : outcomes)
    if ("verdict" in outcome && outcome.isSame === undefined)
      note(`warning: ${outcome.output}: ${outcome.verdict}`);
}

function linesOf(
  { names, key, isSame, rows, examples, columns, removedColumns, addedColumns, notes }: Comparison,
  output: string | undefined,
): string[] {
  const same = rows.old - rows.removed - rows.changed;
  const kinds = key.length > 0 ? (["added", "removed", "changed"] as const) : (["added", "removed"] as const);
  const rowOf = (cells: readonly Cell[]): string =>
    cells.length > 1 ? `(${cells.map(shown).join(", ")})` : shown(cells[0] ?? null);
  const moved = columns.filter(({ changes, total }) => changes > 0 || Number(total?.change ?? 0) !== 0);
  const listed = moved.filter(({ changes }) => changes > 0);
  const unlisted = listed.slice(MOST_COLUMNS_WITH_MOVERS).map(({ name }) => name);
  const totals = moved.map(({ name, changes, total }) => [
    name,
    ...(key.length > 0 ? [grouped(changes)] : []),
    ...(total ? [amount(total.old), amount(total.new), signed(total.change)] : []),
  ]);
  const lines = [
    `${count(rows.old, "row")} -> ${grouped(rows.new)}: ${isSame ? "no differences" : [...kinds.map((kind) => `${grouped(rows[kind])} ${kind}`), `${grouped(same)} the same`].join(", ")}`,
    ...(key.length === 0 && rows.added > 0 && rows.removed > 0
      ? [
          "With no key, a row that has changed counts as removed and added, whatever the tolerance. Name one with --key",
        ]
      : []),
    ...[removedColumns, addedColumns].flatMap((only, at) =>
      only.length === 0 ? [] : `Only ${names[at]} has the column${only.length > 1 ? "s" : ""} ${list(only)}`,
    ),
    ...notes.map((text) => `note: ${text}`),
    ...(["added", "removed"] as const).flatMap((kind) =>
      rows[kind] === 0
        ? []
        : `${kind === "added" ? "Added" : "Removed"}: ${examples[kind].map(rowOf).join(", ")}${rows[kind] > examples[kind].length ? ", …" : ""}`,
    ),
    ...(totals.length === 0
      ? []
      : [
          "",
          ...alignColumns(
            [
              ["column", ...(key.length > 0 ? ["changes"] : []), "old total", "new total", "change"],
              ...totals,
            ],
            1,
          ),
        ]),
    ...listed.slice(0, MOST_COLUMNS_WITH_MOVERS).flatMap((column) => moversOf(column, key)),
    ...(unlisted.length === 0 ? [] : ["", `--out or --json lists the changes in ${list(unlisted)} too`]),
  ];
  const title = `${names.join(" -> ")}${key.length > 0 ? `, by ${key.join(", ")}` : ""}`;
  return [output === undefined ? title : `${output}: ${title}`, ...indented(lines)];
}

function moversOf({ name, total, movers }: ColumnResult, key: readonly string[]): string[] {
  const rows = movers.map((mover) => [
    ...mover.key.map(shown),
    shown(mover.old),
    shown(mover.new),
    mover.change === null ? "" : signed(mover.change),
  ]);
  const header = [...key, "old", "new", total ? "change" : ""];
  return [
    "",
    `${total ? "Largest" : "First"} changes in ${name}`,
    ...indented(alignColumns([header, ...rows], total ? key.length : Infinity)),
  ];
}

/** Text is quoted where it could be taken for something else. */
function shown(cell: Cell): string {
  if (cell === null) return "missing";
  return cell.length > LONGEST_CELL || /^$|^missing$|^\s|\s$|[,"\p{Cc}]/u.test(cell) ? quote(cell) : cell;
}

function amount(number: string): string {
  return number.replace(/^-?\d+(?![\d.]*e)/, (whole) => whole.replaceAll(/\B(?=(\d{3})+$)/g, ","));
}

function signed(number: string): string {
  return Number(number) > 0 ? `+${amount(number)}` : amount(number);
}

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => line && `  ${line}`);
}
