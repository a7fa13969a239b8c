import { Node, ts, type Diagnostic as CompilerError, type SourceFile as CodeFile } from "ts-morph";
import type { Diagnostic } from "../diagnostics.js";
import { NO_NODE_CLASS } from "../emit/names.js";
import type { UserCode } from "./project.js";

/** "Object literal may only specify known properties", without and with a suggestion. */
const UNKNOWN_PROPERTY = [2353, 2561];

/** The compiler's errors in the user's files, and any stub whose default export is not its node. */
export function typeErrors(code: UserCode): Diagnostic[] {
  const program = code.project.getProgram();
  const errors = [
    ...program.getConfigFileParsingDiagnostics(),
    ...program.getGlobalDiagnostics(),
    ...code
      .ownFiles()
      .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]),
  ];
  const strays = [...code.generation.stubs.keys()].filter(
    (path) => path.endsWith(".ts") && !exportsNode(code.fileAt(path)),
  );
  return [
    ...errors.flatMap((error) => describe(error, code)),
    ...strays.map((place) => ({ place, message: NO_NODE_CLASS })),
  ].map((error) => ({ severity: "error", ...error }));
}

function exportsNode(file: CodeFile | undefined): boolean {
  return file?.getDefaultExportSymbol()?.getTypeAtLocation(file).getProperty("builders") !== undefined;
}

function describe(error: CompilerError, code: UserCode): Array<Omit<Diagnostic, "severity">> {
  const [file, start = 0] = [error.getSourceFile(), error.getStart()];
  const text = ts.flattenDiagnosticMessageText(error.compilerObject.messageText, "\n  ");
  if (file === undefined) return [{ place: "tsconfig.json", message: text }];
  const named = file.getDescendantAtPos(start);
  const unknown = UNKNOWN_PROPERTY.includes(error.getCode())
    ? unknownProperties(named?.getParent()?.getParent())
    : [];
  // The types that refuse an unknown field are there for the compiler, and say little to a reader.
  const row = /(?:NoSuchField<"\w+", |does not exist in type '(?:Changes|TestRow)<)(\w+Row)>/.exec(text)?.[1];
  if (named === undefined || (row === undefined && unknown.length < 2))
    return [{ place: code.placeAt(file, start), message: text }];
  const nameOf = (node: Node): string =>
    /NoSuchField<"(\w+)"/.exec(text)?.[1] ?? node.getText().replaceAll(/["']/g, "");
  return (unknown.length > 0 ? unknown : [named]).map((node) => ({
    place: code.placeOf(node),
    message: `"${nameOf(node)}" is not a field of ${row ?? "this object's type"}`,
  }));
}

/** The compiler stops at an object's first unknown property, but each has to go. */
function unknownProperties(literal: Node | undefined): Node[] {
  if (!Node.isObjectLiteralExpression(literal)) return [];
  const wanted = literal.getContextualType()?.getNonNullableType();
  const known = (wanted?.isUnion() ? wanted.getUnionTypes() : [wanted])
    .flatMap((type) => type?.getProperties() ?? [])
    .map((property) => property.getName());
  return literal
    .getProperties()
    .flatMap((member) =>
      Node.isSpreadAssignment(member) || known.includes(member.getSymbol()?.getName() ?? "")
        ? []
        : [member.getNameNode()],
    );
}
