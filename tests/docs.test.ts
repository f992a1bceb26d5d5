import { expect, test } from "bun:test"
import { readFileSync } from "node:fs"
import { join } from "node:path"

const ROOT = join(import.meta.dir, "..")
const read = (path: string) => readFileSync(join(ROOT, path), "utf8")

test("each test that the table of known failures names exists", () => {
  const files = ["tests/**/*.ts", "crates/**/*.rs"].flatMap((glob) => [...new Bun.Glob(glob).scanSync(ROOT)])
  const titles = files.flatMap(
    (file) => read(file).match(/(?<=#\[test\]\s+fn )\w+|(?<=\btest\b[\s\S]{0,200}?\(\s*)"[^"]+"/g) ?? [],
  )
  const table = read("docs/reliability.md").split("## Known failures")[1]?.split("\n## ")[0] ?? ""
  const named = [...table.matchAll(/(?<=^\|.*)`([^`;|]+)`/gm)].map(([, name]) => name as string)
  expect(named.length).toBeGreaterThan(40)
  expect(named.filter((name) => !titles.some((title) => title.includes(name)))).toEqual([])
})
