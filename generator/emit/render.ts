import { readFileSync } from "node:fs";
import { join } from "node:path";
import Handlebars from "handlebars";
import { PACKAGE_ROOT } from "../../runtime/package-root.js";

const compiled = new Map<string, Handlebars.TemplateDelegate>();

/** Fills in `templates/<name>.hbs`. The view's text must be escaped already. */
export function render(name: string, view: object): string {
  let template = compiled.get(name);
  if (template === undefined) {
    const source = readFileSync(join(PACKAGE_ROOT, "templates", `${name}.hbs`), "utf8").replaceAll(
      "\r\n",
      "\n",
    );
    template = Handlebars.compile(source, { noEscape: true, strict: true, knownHelpersOnly: true });
    compiled.set(name, template);
  }
  return template(view);
}
