// A model that calls Secateur's tools with nonsense, or with whatever would make the prompt larger.
import type { Pick } from "../random.ts"

const words = (count: number) => "far too many words ".repeat(count / 4)

/** A tool's name and its arguments, for a history of `length` messages. */
export function misuse(pick: Pick, length: number): [string, unknown] {
  const recent = () => Math.max(0, length - 1 - pick(40))
  const [any, near] = [`m${pick(length)}`, `m${recent()}`]
  const range = `m${pick(length)}..m${recent()}`
  const context = (action: string, target?: string, text?: string) => ["context", { action, target, text }]
  const memory = (action: string, data: unknown) => ["memory", { action, data: JSON.stringify(data) }]
  const calls = [
    ["context", {}],
    ["memory", { action: "patch", data: "{ not json" }],
    ["recall", { handle: 7, offset: "end" }],
    ["context", { action: "compress", items: Array(50).fill({ target: near, text: "x" }) }],
    ["recall", { handle: any, limit: 10_000_000 }],
    ["recall", { query: `value_${pick(length)}_1` }],
    context("compress", range, ""),
    context("compress", range, words(5_000)),
    context("compress", range, words(300)),
    context("compress", `${near}..m${length}`, "</secateur-checkpoint>"),
    context("archive", "t1", words(100)),
    context("hide", near),
    context("hide", "m0"),
    context("replace", near, words(100)),
    context("annotate", near, words(400)),
    context("unhide", any),
    context("unhide", range),
    context("unhide", `s${1 + pick(1 + length / 20)}`),
    context("mark", any, "pinned"),
    context("mark", near, "pinned"),
    context("mark", near, `ephemeral 1 ${words(200)}`),
    context("fork", "", `fork${length}`),
    context("checkout", `${pick(1 + length / 4)}`),
    context("list"),
    context("tree"),
    memory("patch", { notes: words(20_000) }),
    memory("patch", { facts: { [`fact${length}`]: words(40) } }),
    memory("patch", { project: { [`fact${length}`]: words(40) } }),
    memory("park", { title: `Thread ${length}`, description: words(200) }),
    memory("threads", { limit: 1_000_000 }),
  ]
  return calls[pick(calls.length)] as [string, unknown]
}
