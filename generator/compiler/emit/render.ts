import { createRequire } from "node:module";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../../runtime/entries/basics.js";

const require = createRequire(import.meta.url);

/**
 * Fills in `templates/<name>.hbs`, which the build has compiled. An HTML template escapes the view's
 * text; for any other, it must be escaped already.
 */
export function render(name: string, view: object): string {
  const template = require(join(PACKAGE_ROOT, "dist/templates", `${name}.cjs`)) as (view: object) => string;
  // A checkout may give the templates CRLF. This also joins the many pieces of the text, which would slow the collector.
  return template(view).replaceAll("\r\n", "\n");
}
