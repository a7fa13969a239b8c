/** A queue's or a field's name in Python: the first letter capital, and the rest small. Python reads every name as NFKC. */
export function pythonName(name: string): string {
  const [first = "", ...rest] = name;
  return (first.toUpperCase() + rest.join("").toLowerCase()).normalize("NFKC");
}
