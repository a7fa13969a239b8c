import * as assert from "uvu/assert";
import { Playpen } from "./playpen.js";

/** In `text`, «old|new» marks what a rename is to change. */
export const sides = (text: string) => [
  text.replaceAll(/«(.*?)\|.*?»/g, "$1"),
  text.replaceAll(/«.*?\|(.*?)»/g, "$1"),
];

export async function renames(files: Record<string, string>, ...args: string[]) {
  const version = (side: number) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [path, sides(text)[side]]));
  const pen = new Playpen(version(0));
  const run = async () => (
    await pen.runs(),
    Object.entries(pen.tree("output/p")).filter(([path]) => !path.startsWith("_run"))
  );
  const before = await run();
  const { stderr } = pen.ok("rename", ...args);
  for (const [path, text] of Object.entries(version(1))) assert.fixture(pen.read(path), text);
  return { pen, stderr, assertSameOutputs: async () => assert.equal(await run(), before) };
}

export const SCHEMA = {
  "src/dictionary.csv":
    "name,type,required«|,column»\nid,int\n«amount|balance»,num,true«|,amount»\nloss,num\n",
  "src/tables.csv":
    "name,type,descr,inherit\na\nid\n«amount|balance»\n\nb,,amount,a\n«AMOUNT|balance» keep\nloss\n",
  "src/p.strm": "in x -> a\nnode one(a)(b)\nout b -> y",
  "input/x.csv": "id,amount\n1,10\n2,20\n",
};
