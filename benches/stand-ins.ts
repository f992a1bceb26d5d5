// Times the hooks, tools, commands, screens and reports at each size, against stand-ins for the hosts.
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { enginesOf } from "../tests/e2e/host/processes.ts"
import { hookMs, opencode1, opencode2 } from "../tests/plugin/hosts.ts"
import { timeCommands, timeErrands, timeMerges, timeProposals } from "./commands.ts"
import { untimed } from "./coverage.ts"
import { Figures } from "./figures.ts"
import { timeScreens } from "./screens.ts"
import { addMessage, chatOf, exportOf } from "./session.ts"
import { type Stage, stageOf } from "./stage.ts"
import { timeTools } from "./tools.ts"

const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [50, 500, 10_000]
const ROUNDS = 5
const REQUESTS = 60
const MB = 1e6

const figures = new Figures()

function useScratchHome(): string {
  const home = mkdtempSync(join(tmpdir(), "secateur-bench-"))
  Object.assign(process.env, { HOME: home, XDG_DATA_HOME: home, XDG_CONFIG_HOME: home })
  return home
}

async function timeHooks(messages: number) {
  for (const [name, start] of Object.entries({ "OpenCode 1": opencode1, "OpenCode 2": opencode2 })) {
    const home = useScratchHome()
    const [host, chat] = [await start(), chatOf("ses_hooks", messages)]
    await host.request(chat)
    figures.add(`hook: ${name}, first request`, hookMs)
    for (let request = 0; request < REQUESTS; request++) {
      // No model answers faster, and the engine stores the last request meanwhile.
      await Bun.sleep(20)
      addMessage(chat)
      await host.request(chat)
      figures.add(`hook: ${name}, later requests`, hookMs)
    }
    for (const { pid } of enginesOf(process.pid)) {
      const peak = readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/)?.[1]
      if (peak) figures.add("memory: the engine's peak, MB", (Number(peak) * 1_024) / MB)
    }
    await host.compact(chat, 2)
    figures.add(`hook: ${name}, compaction`, hookMs)
    await host.stop()
    await Bun.sleep(500)
    rmSync(home, { recursive: true, force: true, maxRetries: 5 })
  }
}

async function timeReports({ secateur }: Stage, file: string) {
  for (const line of [
    "replay",
    "insights --file",
    "budget --file",
    "rescue --file",
    "status --file",
    "intake --prompt next --file",
  ])
    await figures.time(`report: ${line}`, () => secateur(...line.split(" "), file))
  for (const line of ["install", "doctor", "gc", "import", "demo", "completions bash", "uninstall"])
    await figures.time(`shell: ${line}`, () => secateur(...line.split(" ")))
}

for (const messages of SIZES) {
  figures.column = `${messages} messages`
  await timeHooks(messages)

  const [home, chat] = [useScratchHome(), chatOf("ses_bench", messages)]
  const file = join(home, "export.json")
  writeFileSync(file, exportOf(chat))
  const stage = await stageOf(figures, chat, home)
  await stage.host.request(chat)
  await figures.time("tool: recall, before the index has caught up", () => stage.tool("recall", { query: "marker_7" }))
  stage.secateur("gc")
  figures.add("size: the transcript, MB", statSync(file).size / MB)
  figures.add("size: the store with its index, MB", statSync(join(home, "secateur/secateur.db")).size / MB)
  for (let round = 0; round < ROUNDS; round++) await timeScreens(stage)
  for (let round = 0; round < ROUNDS; round++) {
    await timeTools(stage)
    await timeCommands(stage, "slash")
    await timeCommands(stage, "shell")
    await timeReports(stage, file)
  }
  for (let round = 0; round < ROUNDS; round++) await timeErrands(stage)
  for (let round = 0; round < ROUNDS; round++) await timeMerges(stage)
  await stage.host.stop()
  const asking = await stageOf(figures, chat, home, { edits: { permission: "ask" } })
  await asking.host.request(chat)
  for (let round = 0; round < ROUNDS; round++) await timeProposals(asking)
  await asking.host.stop()
  rmSync(home, { recursive: true, force: true, maxRetries: 5 })
}
figures.print()
const missing = untimed(figures.names)
if (missing.length) throw new Error(`not timed: ${missing.join(", ")}`)
