// The model's tools, and the hooks that answer what the model does.
import { hookMs } from "../tests/plugin/hosts.ts"
import { hasLoopNote, isPointer } from "../tests/plugin/requests.ts"
import { addMessage, addRow, startTurn, TURN } from "./session.ts"
import type { Stage } from "./stage.ts"

export async function timeTools(stage: Stage) {
  await timeContext(stage)
  await timeMemory(stage)
  await timeRecall(stage)
  await timeRiders(stage)
  const write = { path: "a.txt", content: "[secateur: not one of ours]" }
  await stage.figures.time("hook: the stub guard", () => stage.host.guard(stage.chat, "write", write))
}

async function timeContext(stage: Stage) {
  const { figures, tool } = stage
  const { first, part } = await stage.freshResults()
  for (const [action, target, text] of [
    ["help"],
    ["list"],
    ["hide", part(1)],
    ["unhide", part(1)],
    ["replace", part(2), "Constants."],
    ["annotate", part(3), "Out of date."],
    ["externalize", part(4), "Constants."],
    ["mark", part(5), "discardable 1"],
    ["compress", `m${first + 6}..m${first + 7}`, "Two files of constants."],
    ["archive", `m${first + 8}`, "One more."],
    ["save", "t1"],
    ["log"],
    ["tree"],
    ["fork", "", `fork${first}`],
    ["checkout", `fork${first}`],
  ])
    await figures.time(`tool: context ${action}`, () => tool("context", { action, target, text }))
}

async function timeMemory(stage: Stage) {
  const { figures, tool, chat } = stage
  startTurn(chat)
  addMessage(chat)
  const reminder = `m${chat.rows.length}.0`
  addRow(chat, { kind: "user", synthetic: true, text: `<system-reminder>Mind ${reminder}.</system-reminder>` })
  const { first } = await stage.freshResults()
  await stage.fold()
  for (const [action, data] of Object.entries({
    help: {},
    patch: { facts: { port: "8080" } },
    read: {},
    stats: {},
    ref: { page: "docs/a.md", section: "Limits", gist: "Ten at most." },
    park: { title: `Thread ${first}` },
    threads: {},
    resolve: { id: 1 },
    reminders: {},
    retire: { handle: reminder },
  }))
    await figures.time(`tool: memory ${action}`, () => tool("memory", { action, data: JSON.stringify(data) }))
}

async function timeRecall({ figures, tool }: Stage) {
  for (const [name, args] of Object.entries({
    "rare word": { query: "marker_7" },
    "common words": { query: "pub fn self" },
    handle: { handle: "m7.1" },
    outline: { handle: "m7.1", outline: true },
    range: { handle: `m0..m${3 * TURN}` },
  }))
    await figures.time(`tool: recall, ${name}`, () => tool("recall", args))
}

async function timeRiders(stage: Stage) {
  const { figures, chat, host } = stage
  const read = { id: "c", result: "the same line\n".repeat(200) }
  const failure = { id: "c", result: "No such file.", failed: true }
  for (const [name, calls, isRider] of [
    ["a pointer", [read, read], isPointer],
    ["the loop guard's note", [failure, failure, failure], hasLoopNote],
  ] as const) {
    const turn = startTurn(chat)
    await stage.fold()
    let blocks: string[]
    for (const call of calls) {
      addRow(chat, { kind: "step", calls: [{ ...call, path: `/p/${turn}.txt` }] })
      await stage.stored()
      blocks = await host.request(chat)
    }
    if (!isRider(blocks.at(-1))) throw new Error(`the request did not get ${name}`)
    figures.add(`hook: OpenCode 2, a request that gets ${name}`, hookMs)
  }
}
