import { count, list, typeName } from "../../runtime/entries/basics.js";
import { describeRules } from "../compiler/schema/rules.js";
import { hasField, type FieldDef, type TableDef } from "../compiler/schema/model.js";
import { definitionsOf } from "./navigation.js";
import type { Mention } from "./symbols.js";
import type { Site } from "./workspace.js";

const MOST_FIELDS = 200;

/** What there is to say of a name, as Markdown. */
export function hoverText(site: Site, mention: Mention): string | undefined {
  const [{ kind, text }, { schema, processes }] = [mention, site.analysis];
  const [table, field] = [schema.tables.get(text), schema.fields.get(text)];
  if (kind === "table") return table && tableText(table);
  if (kind === "field" && field !== undefined) {
    const holders = schema.tables.values().filter((each) => hasField(each, field));
    return paragraphs(
      `**${plain(field.name)}**: ${plain(declaration(field))}`,
      plain(field.descr),
      holders.length === 0 ? "In no table" : `In ${plain(list(holders.map(({ name }) => name)))}`,
    );
  }
  const step = processes.flatMap(({ steps }) => steps).find(({ name }) => kind === "node" && name === text);
  const [code] = step ? definitionsOf(site, mention) : [];
  return (
    step &&
    paragraphs(
      `**${plain(text)}**: ${step.kind === "python" ? "Python" : "TypeScript"} node`,
      plain(step.descr || step.label),
      typeof code === "string" ? plain(code) : "It has no code yet. `gen queues` writes its stub.",
    )
  );
}

/** A table with its fields as inheritance has left them. */
function tableText({ name, descr, nofanout, fields, origins }: TableDef): string {
  const rows = fields
    .slice(0, MOST_FIELDS)
    .map((field) => [field.name, declaration(field), origins.get(field.name) ?? "", field.descr].map(plain));
  const grid = [["Field", "Type", "From", "Description"], ["---", "---", "---", "---"], ...rows].map(
    (cells) => `| ${cells.join(" | ")} |`,
  );
  const rest = fields.length > MOST_FIELDS ? `and ${count(fields.length - MOST_FIELDS, "more field")}` : "";
  return paragraphs(
    `**${plain(name)}**${nofanout ? " (nofanout)" : ""}`,
    plain(descr),
    grid.join("\n"),
    rest,
  );
}

/** A field's type and rules. */
export function declaration(field: FieldDef): string {
  return [typeName(field), ...describeRules(field)].join(", ");
}

/** Users' text, in which Markdown finds no link, image or tag. */
function plain(text: string): string {
  return text
    .replaceAll(/\s+/g, " ")
    .replaceAll(/[!#&*:<>@[\\\]`|~$]|(?<!\w)_|_(?!\w)|^[-+]|(?<=^\d+|www)\./g, "\\$&");
}

function paragraphs(...texts: string[]): string {
  return texts.filter(Boolean).join("\n\n");
}
