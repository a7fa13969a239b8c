import { test } from "uvu";
import * as assert from "uvu/assert";
import { generated } from "../support/generate.js";
import { assertHas } from "../support/playpen.js";

const read = (dictionary: string, tables = "name\nt\nx\n", more = {}) =>
  generated({ "src/dictionary.csv": dictionary, "src/tables.csv": tables, ...more });

test("a dictionary reads the same however it was typed or saved", async () => {
  const clean = await read(
    'name,type,descr,min,max,values\nx,"decimal(18,2)",Sum,0.5,1000000.25\nd,date,,2020-12-31\np,num,,,0.05\ng,char,,,,a|b c\n',
    "name\nt\nx\nd\np\ng\n",
  );
  for (const text of [
    '# a "title", "unclosed\nname,type,descr,min,max,values\nx,decimal(18,2),Sum,.50,"1,000,000.25"\n # he said, "no" twice\nd,date,,12/31/2020\n"# old, gone",num\np,num,,,5%\ng,char,,,,a | b c\n',
    "Name;Type;Descr;Min;Max;Values\nx;Decimal(18;2);Sum;0,5;1.000.000,25\nd;date;;31.12.2020;;\np;num;;;0,05\ng;char;;;;a|b c\n",
  ]) {
    const other = await read(text, "name\n# first\nt\nx\n#y\nd\np\ng\n");
    assert.equal(other.messages, []);
    assert.equal(other.files, clean.files);
  }
});

test("a rule that cannot hold is an error at its cell", async () => {
  for (const [row, message] of [
    ["x,decimal", "2:3: error: write a decimal as decimal(18,2)"],
    ["x,decimal(39,2)", "from 1 to 38"],
    ["x,decimal(2,3)", "write a decimal as"],
    ["x,numeric(9,3)", 'did you mean "decimal(9,3)"?'],
    ["x,int,1|2", "2:7: error: values is only for char fields"],
    ['x,char,"a,b"', "put | between the values"],
    ["x,char,a||b", "one of the values is empty"],
    ["x,char,a|a", "listed twice"],
    ["x,char,,a", "min is only for numbers and dates"],
    ["x,num,,2,1", "min is 2, which is above the max of 1"],
    ['x,num,,"1,000"', "can be read in two ways"],
    ["x,int,,0.5", "min must be a whole number"],
    ["x,date,,,01/02/2020", "can be read in two ways"],
    ["x,date,,today", "must be a date"],
    ["x,decimal(4,2),,,100", "max is 100, but decimal(4,2) has only 2 digits before the point"],
  ])
    assertHas((await read(`name,type,values,min,max\n${row}\n`)).messages.join("\n"), message);
});

test("a column that looks like a rule gets a warning", async () => {
  const { messages } = await read(
    "name,type,Unique,allowed,default,pattern,owner\nx,num\n",
    "name,required\nt\nx\n",
  );
  assert.equal(
    messages.map((message) => /column "(\w+)" is ignored, so no such rule is applied/.exec(message)?.[1]),
    ["Unique", "allowed", "default", "pattern", "required"],
  );
});

test("required passes to children, and a key does not", async () => {
  const dictionary = "name,type\nid,int\npd,num\nx,array\n";
  const { tables, messages } = await read(
    dictionary,
    "name,inherit\na\nid key\npd REQUIRED\n\nb,a\n\nplain\npd\n\nc,plain,b\nid keep key\npd keep\n",
  );
  assert.equal(messages, []);
  assert.equal(
    tables.map(({ fields }) =>
      fields.map(({ name, required, key }) => name + (key ? "*" : required ? "!" : "")).join(" "),
    ),
    ["id* pd!", "id pd!", "pd", "pd! id*"],
  );
  for (const [rows, message] of [
    ["id,key", 'write "id key" in one cell'],
    ["id kye", 'did you mean "id key"?'],
    ["x key", "cannot be a key"],
    ["id\n\nb,,a\nid drop key", "can have no other marker"],
  ])
    assertHas((await read(dictionary, `name,type,inherit\na\n${rows}\n`)).messages.join("\n"), message);
});

test("where refuses a value that the field cannot have", async () => {
  const { messages } = await read("name,type,values\nx,char,performing|arrears\n", undefined, {
    "src/p.strm": "in x -> t where=\"'arears' != x\"\nout t -> y where=\"x == 'arrears' || x == nil\"",
  });
  assert.equal(messages, ['1:18: error: "arears" is not a value of x; did you mean "arrears"?']);
});

test.run();
