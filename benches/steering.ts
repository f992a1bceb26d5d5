// The model's tools and the user's commands. Where one asks a model, the answer is ready at once.
import { hookMs } from "../tests/plugin/hosts.ts"
import { TURN } from "./session.ts"
import type { Stage } from "./stage.ts"

export async function timeTools(stage: Stage) {
  const { figures, tool } = stage
  const { first, part } = await stage.freshResults()
  for (const [action, target, text] of [
    ["list"],
    ["hide", part(1)],
    ["unhide", part(1)],
    ["replace", part(2), "Constants."],
    ["annotate", part(3), "Out of date."],
    ["externalize", part(4), "Constants."],
    ["mark", part(5), "discardable 1"],
    ["compress", `m${first + 6}..m${first + 7}`, "Two files of constants."],
    ["archive", `m${first + 8}`, "One more."],
    ["log"],
    ["tree"],
    ["fork", "", `fork${first}`],
    ["checkout", `fork${first}`],
  ])
    await figures.time(`tool: context ${action}`, () => tool("context", { action, target, text }))
  for (const [action, data] of Object.entries({
    patch: { facts: { port: "8080" } },
    read: {},
    stats: {},
    ref: { page: "docs/a.md", section: "Limits", gist: "Ten at most." },
    park: { title: `Thread ${first}` },
    threads: {},
    resolve: { id: 1 },
    reminders: {},
  }))
    await figures.time(`tool: memory ${action}`, () => tool("memory", { action, data: JSON.stringify(data) }))
  const write = { path: "a.txt", content: "[secateur: not one of ours]" }
  await figures.time("hook: the stub guard", () => stage.host.guard(stage.chat, "write", write))
  await figures.time("tool: recall, rare word", () => tool("recall", { query: "marker_7" }))
  await figures.time("tool: recall, common words", () => tool("recall", { query: "pub fn self" }))
  await figures.time("tool: recall, handle", () => tool("recall", { handle: "m7.1" }))
}

export async function timeCommands(stage: Stage, label: "slash" | "shell") {
  const { figures, tool, [label]: run } = stage
  const { first, part } = await stage.freshResults()
  await tool("context", { action: "compress", target: `m${first + 6}..m${first + 7}`, text: "Constants." })
  const text = await stage.slash("decompress")
  const summary = Math.max(...[...text.matchAll(/\bs(\d+)/g)].map(([, number]) => Number(number)))
  for (const line of [
    ...[`decompress ${summary}`, `recompress ${summary}`],
    ...[
      "status",
      "consumers",
      "stats",
      "memory",
      "history",
      "history --tree",
      "why",
      "requests",
      "crop",
      "crop --auto",
    ],
    ...[`crop ${part(1)} --apply`, "undo", "redo", `restore ${part(1)}`, `pin ${part(2)}`, `unpin ${part(2)}`],
    ...["sweep 2", `purge ${first / TURN + 1}`, "decompress", "recompress", "reset", "now", "recall marker_7"],
    ...["objective Ship", "forget goal", "deref m7.1", "summaries", "guard", "guard --snapshot"],
    ...["decisions", "label here", "threads", "manual on", "manual off", "profile", "off", "on"],
  ])
    await figures.time(`${label}: ${line.replace(/ m?[\d.]+/, " N")}`, () => run(line))
}

/** Those that need a model or the whole history. */
export async function timeErrands(stage: Stage) {
  const { figures, host } = stage
  const { first } = await stage.freshResults()
  const turn = first / TURN + 1
  const verdicts = JSON.stringify([{ turn, class: "side", topic: "Constants", gist: "Read some constants." }])
  for (const [line, answer] of [
    ["heartbeat"],
    ["prompts"],
    ["btw why", "Because."],
    ["classify", verdicts],
    ["focus", verdicts],
    ["compress", '{"topic":"Reads","summary":"Some files."}'],
    [`purge ${turn} --forever --yes`],
    ["intake go on"],
    ["rescue"],
  ]) {
    host.answers.splice(0, 1, answer)
    await figures.time(`slash: ${line.replace(/ \d+/, " N")}`, () => stage.slash(line))
  }
  const fork = { id: `ses_fork_${first}`, forkOf: stage.chat.id, rows: stage.chat.rows }
  await host.request({ ...fork, rows: fork.rows.map((row) => ({ ...row, id: `${fork.id}_${row.id}` })) })
  figures.add("hook: OpenCode 2, a fork's first request", hookMs)
}
