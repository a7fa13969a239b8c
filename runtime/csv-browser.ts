// `playpen-gen/csv` where there are no files.
import { PlaypenError } from "./core/errors.js";

function refuse(): never {
  throw new PlaypenError("readCsv and writeCsv need Node; for a Node bundle, set its platform to node");
}

export const readCsv = refuse;
export const writeCsv = async (): Promise<void> => refuse();
