// The user's commands. Where one asks a model, the answer is ready at once.
import { hookMs } from "../tests/plugin/hosts.ts"
import { forkOf, TURN } from "./session.ts"
import type { Stage } from "./stage.ts"

const SUMMARY = '{"topic":"Reads","summary":"Some files."}'

const withoutNumbers = (line: string) => line.replace(/ m?\d[\d.m]*/, " N")

export async function timeCommands(stage: Stage, label: "slash" | "shell") {
  const { figures, tool, [label]: run } = stage
  const { first, part } = await stage.freshResults()
  await tool("context", { action: "compress", target: `m${first + 6}..m${first + 7}`, text: "Constants." })
  const text = await stage.slash("decompress")
  const summary = Math.max(...[...text.matchAll(/\bs(\d+)/g)].map(([, number]) => Number(number)))
  for (const line of [
    ...[`decompress ${summary}`, `recompress ${summary}`],
    ...["status", "consumers", "stats", "memory", "history", "history --tree", "why", "requests"],
    ...["crop", "crop --auto", "crop --top"],
    ...[`crop ${part(1)} --apply`, "undo", "redo", `restore ${part(1)}`, `pin ${part(2)}`, "pin", `unpin ${part(2)}`],
    ...["sweep 2", `purge ${first / TURN + 1}`, "decompress", "recompress", "summaries", "summaries --export"],
    ...["reset", "now", "recall marker_7", "objective Ship", "forget goal", "deref m7.1"],
    ...["guard", "guard --apply", "guard --snapshot", "decisions", "decisions --export", "label here"],
    ...["threads", "threads 1", "threads 1 parked", "manual on", "manual off", "profile", "profile auto", "off", "on"],
  ])
    await figures.time(`${label}: ${withoutNumbers(line)}`, () => run(line))
}

/** Those that need a model, the host or the whole history. */
export async function timeErrands(stage: Stage) {
  const { figures, host } = stage
  const { first } = await stage.freshResults()
  const turn = first / TURN + 1
  const verdicts = JSON.stringify([{ turn, class: "side", topic: "Constants", gist: "Read some." }])
  for (const [line, answer] of [
    ["help"],
    ["heartbeat"],
    ["prompts"],
    ["btw why", "Because."],
    [`compress --range m${first + 1}..m${first + 2}`, SUMMARY],
    ["classify", verdicts],
    ["focus", verdicts],
    ["focus --rewrite --yes", verdicts],
    ["compress", SUMMARY],
    [`purge ${turn} --forever --yes`],
    ["resume"],
    ["intake go on"],
    ["rescue"],
    ["continue"],
  ]) {
    host.answers.splice(0, 1, answer)
    await figures.time(`slash: ${withoutNumbers(line)}`, () => stage.slash(line))
  }
}

/** Each kind of merge, of a fork that the host has made. */
export async function timeMerges({ figures, host, chat, slash, stored }: Stage) {
  for (const line of ["merge --discard", "merge --yes", "merge --tournament --yes"]) {
    const forks = line.includes("tournament") ? [forkOf(chat), forkOf(chat)] : [forkOf(chat)]
    for (const fork of forks) {
      await host.request(fork)
      figures.add("hook: OpenCode 2, a fork's first request", hookMs)
      await stored(fork)
    }
    host.answers.splice(0, 1, "## Outcome\nIt works.")
    await figures.time(`slash: ${line}`, () => slash(line, forks[0]))
  }
}

/** The stage has to be one where the model asks before it edits. */
export async function timeProposals(stage: Stage) {
  const { part } = await stage.freshResults()
  let results = 0
  for (const label of ["slash", "shell"] as const) {
    for (const line of ["approve", "reject"]) {
      await stage.tool("context", { action: "hide", target: part(++results) })
      await stage.figures.time(`${label}: ${line}`, () => stage[label](line))
    }
  }
}
