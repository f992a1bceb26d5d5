// Times each command, tool action and screen that needs no model, through the plugin and through the shell.
// Usage: cargo build --release && npx bun scripts/bench.ts [MESSAGES]
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { Engine } from "../plugin/engine.ts"
import { type Chat, opencode2 } from "../tests/plugin/hosts.ts"

const MESSAGES = Number(process.argv[2] ?? 10_000)
const ROUNDS = 5
const TURN = 10
const binary = resolve(process.env.SECATEUR_BIN ?? "target/release/secateur")
const home = mkdtempSync(join(tmpdir(), "secateur-bench-"))
Object.assign(process.env, { HOME: home, XDG_DATA_HOME: home, XDG_CONFIG_HOME: home, SECATEUR_BIN: binary })

const host = await opencode2()
const chat: Chat = { id: "ses_bench", rows: [] }
function addTurn(lines: number) {
  for (let step = 0; step < TURN; step++) {
    const n = chat.rows.length
    const result = Array.from(
      { length: lines },
      (_, line) => `export const value_${n}_${line} = load(${n * line})`,
    ).join("\n")
    const row =
      step === 0
        ? { kind: "user" as const, text: `Look into part ${n} of the parser.` }
        : { kind: "step" as const, text: `Reading ${n}.`, calls: [{ id: `c${n}`, path: `/p/src/file${n}.ts`, result }] }
    chat.rows.push({ id: `msg_${n}`, time: n, ...row })
  }
}

const times = new Map<string, number[]>()
const refusals = new Map<string, string>()
async function time(name: string, work: () => Promise<unknown>) {
  const start = performance.now()
  await work().catch((error) => refusals.set(name, error.message))
  times.set(name, [...(times.get(name) ?? []), performance.now() - start])
}

async function tool(name: string, args: object) {
  await host.tools[name].execute(args, { sessionID: chat.id })
}
async function slash(line: string) {
  const { kind, text } = await host.command(chat, line)
  if (kind !== "done") throw new Error(text)
}
async function shell(line: string) {
  const session = line === "stats" ? [] : ["--session", chat.id]
  const { success, stderr } = Bun.spawnSync([binary, ...line.split(" "), ...session], { env: process.env })
  if (!success) throw new Error(stderr.toString())
}

/** Adds work that no edit has touched, and names a result in it. */
async function freshResults() {
  // A fold now puts off the next one.
  await slash("now")
  await host.request(chat)
  addTurn(12)
  addTurn(12)
  await host.request(chat)
  const first = chat.rows.length - 2 * TURN
  return { first, part: (n: number) => `m${first + n}.1` }
}

async function timeTools() {
  const { first, part } = await freshResults()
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
    await time(`tool: context ${action}`, () => tool("context", { action, target, text }))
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
    await time(`tool: memory ${action}`, () => tool("memory", { action, data: JSON.stringify(data) }))
  await time("tool: recall, rare word", () => tool("recall", { query: "value_77_3" }))
  await time("tool: recall, common words", () => tool("recall", { query: "export const load" }))
  await time("tool: recall, handle", () => tool("recall", { handle: "m77.1" }))
}

async function timeCommands(label: string, run: (line: string) => Promise<void>) {
  const { first, part } = await freshResults()
  await tool("context", { action: "compress", target: `m${first + 6}..m${first + 7}`, text: "Constants." })
  const { text } = await host.command(chat, "decompress")
  const summary = Math.max(...[...text.matchAll(/\bs(\d+)/g)].map(([, number]) => Number(number)))
  for (const line of [
    ...[`decompress ${summary}`, `recompress ${summary}`],
    ...["status", "consumers", "stats", "memory", "history", "history --tree", "why", "crop", "crop --auto"],
    ...[`crop ${part(1)} --apply`, "undo", "redo", `restore ${part(1)}`, `pin ${part(2)}`, `unpin ${part(2)}`],
    ...["sweep 2", `purge ${first / TURN + 1}`, "decompress", "recompress", "reset", "now", "recall value_77_3"],
    ...["objective Ship", "forget goal", "deref m77.1"],
    ...["decisions", "label here", "threads", "manual on", "manual off", "profile", "off", "on"],
  ])
    await time(`${label}: ${line.replace(/ m?[\d.]+/, " N")}`, () => run(line))
}

/** From the call to the parsed cells of a 200 by 50 screen, on an engine of its own, as in the TUI half. */
async function timeScreens() {
  const engine = new Engine({ host: "v2", directory: "/p", options: undefined }, () => {})
  await engine.welcome
  const send = (event) => engine.call("screen", { session: chat.id, event, now: Date.now() })
  /** A prefix such as `g` is not timed, and `shown` has to be on the screen in the end. */
  const press = async (name: string, keys: string, shown: string) => {
    let frame: unknown
    for (const key of keys.split(" ")) {
      const step = async () => (frame = await send({ kind: "key", key, ctrl: false, alt: false, shift: false }))
      await (name && key !== "g" && key !== "z" ? time(`screen: ${name}`, step) : step())
    }
    if (!JSON.stringify(frame).includes(shown)) throw new Error(`after ${keys}, the screen lacks ${shown}`)
  }
  await freshResults()
  await time("screen: open the tree", () => send({ kind: "open", line: "tree", width: 200, height: 50 }))
  await time("screen: gauge and card", () =>
    engine.call("glance", { session: chat.id, gaugeWidth: 80, cardWidth: 37, now: Date.now() }),
  )
  for (const [name, keys, shown = "filter:"] of [
    ["move", "k k k { { } j pageup H G"],
    ["open or close all turns", "z r z m z r"],
    ["move, all turns open", "k k k { { } j pageup H G"],
    ["", "/"],
    ["search keystroke", "f i l e 7 7 backspace backspace"],
    ["search whole texts", "enter"],
    ["", "escape G 1"],
    ["move, with lanes", "k k k { { } j pageup H G"],
    ["", "0 i"],
    ["move, with the inspector", "k k k { { } j pageup H G"],
    ["", "i { k"],
    ["mark and price a crop", "space", "Saves"],
    ["apply a crop", "enter", "Cropped"],
    ["undo", "u", "Undone"],
    ["consumers", "g s", "Consumers"],
    ["exact request", "g r", "Next request"],
    ["context panel", "g p", "Archived turns"],
  ])
    await press(name, keys, shown)
  engine.close()
}

while (chat.rows.length < MESSAGES) addTurn(40)
await host.request(chat)
// The search index catches up in the background.
await Bun.sleep(5_000)
for (let round = 0; round < ROUNDS; round++) await timeScreens()
for (let round = 0; round < ROUNDS; round++) {
  await timeTools()
  await timeCommands("slash", slash)
  await timeCommands("shell", shell)
}
await host.stop()
rmSync(home, { recursive: true, force: true, maxRetries: 5 })

console.log("median    worst  (ms)")
for (const [name, taken] of times) {
  taken.sort((a, b) => a - b)
  const columns = [taken[taken.length >> 1], taken.at(-1)].map((ms) => ms.toFixed(1).padStart(6)).join("   ")
  console.log(`${columns}  ${name}${refusals.has(name) ? `  REFUSED: ${refusals.get(name).trim()}` : ""}`)
}
