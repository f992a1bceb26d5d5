import { Engine } from "../plugin/engine.ts"
import type { Stage } from "./stage.ts"

/** From the call to the parsed cells of a 200 by 50 screen, on an engine of its own, as in the TUI half. */
export async function timeScreens(stage: Stage) {
  const { figures, chat } = stage
  const engine = new Engine({ host: "v2", directory: "/p", options: undefined }, () => {})
  await engine.welcome
  const send = (event) => engine.call("screen", { session: chat.id, event, now: Date.now() })
  /** A prefix such as `g` is not timed, and `shown` has to be on the screen in the end. */
  const press = async (name: string, keys: string, shown: string) => {
    let frame: unknown
    for (const key of keys.split(" ")) {
      const step = async () => (frame = await send({ kind: "key", key, ctrl: false, alt: false, shift: false }))
      await (name && key !== "g" && key !== "z" ? figures.time(`screen: ${name}`, step) : step())
    }
    const text = frame.rows.map((runs) => runs.map(([, text]) => text).join(" ")).join("\n")
    if (!text.includes(shown)) throw new Error(`after ${keys}, the screen lacks ${shown}:\n${text}`)
  }
  await stage.freshResults()
  await figures.time("screen: tree, opening", () => send({ kind: "open", line: "tree", width: 200, height: 50 }))
  await figures.time("screen: gauge and card", () =>
    engine.call("glance", { session: chat.id, gaugeWidth: 80, cardWidth: 37, now: Date.now() }),
  )
  for (const [name, keys, shown = "filter:"] of [
    ["move", "k k k { { } j pageup H G"],
    ["open or close all turns", "z r z m z r"],
    ["move, all turns open", "k k k { { } j pageup H G"],
    ["", "/"],
    ["search keystroke", "p l a n n e r backspace backspace"],
    ["search whole texts", "enter"],
    ["", "escape G 1"],
    ["move, with lanes", "k k k { { } j pageup H G"],
    ["", "0 i"],
    ["move, with the inspector", "k k k { { } j pageup H G"],
    ["", "i G"],
    ["", "space"],
    ["mark and price a crop", "space", "Saves"],
    ["apply a crop", "enter", "Cropped"],
    ["undo", "u", "Undone"],
    ["consumers", "g s", "Consumers"],
    ["exact request", "g r", "Next request"],
    ["context panel", "g p", "Archived turns"],
  ])
    await press(name, keys, shown)
  const run = (line: string, draft: string | null, session = chat.id) =>
    engine.call("command", { session, line, confirmed: true, draft, now: Date.now() })
  const branch = `ses_branch_${chat.rows.length}`
  await figures.time("slash: branch, without the host's copying", () => run("branch idea", branch))
  await figures.time("slash: merge --outcome", () => run("merge --outcome It works.", null, branch))
  engine.close()
}
