// The part of the TUI half that both hosts share. It has an engine of its own, so that no request waits for a key.
import { runOnScreen, verbOf } from "./commands.ts"
import { Engine } from "./engine.ts"
import { Glances } from "./glances.ts"
import { Screens, type Terminal } from "./screens.ts"
import { type Hello, SCREEN_VERBS } from "./wire.ts"

/** Each has the line that it runs, and its slash name if the server half does not register one. */
export const PALETTE = [
  { line: "tree", title: "Context tree", slash: "tree" },
  { line: "panel", title: "Context panel" },
  { line: "status", title: "Context status" },
  { line: "branch", title: "Branch here" },
  { line: "merge", title: "Merge branch" },
  { line: "decisions", title: "Decisions" },
  { line: "label", title: "Label this point" },
  { line: "tree profile", title: "Switch context profile" },
  { line: "tree resume", title: "Resume the agent" },
  { line: "tree purge", title: "Purge a turn" },
].map((entry) => ({ ...entry, id: `secateur.${entry.line.replace(" ", ".")}` }))

export function connect(terminal: Terminal, hello: Omit<Hello, "version">) {
  // The server half reports mistakes in the settings.
  const engine = new Engine(hello, () => {})
  const run = async (line: string) => {
    if (!(await engine.welcome).enabled) terminal.toast("Secateur is switched off in its settings.", "error")
    else if (SCREEN_VERBS.includes(verbOf(line))) screens.open(line)
    else void runOnScreen(terminal, terminal.session(), line).then(() => glances.refresh())
  }
  const glances: Glances = new Glances(terminal, engine, run)
  const screens: Screens = new Screens(terminal, engine, () => glances.refresh())
  /** Call when a session has taken a step. */
  const refresh = () => {
    glances.refresh()
    screens.refresh()
  }
  const dispose = () => {
    screens.close()
    engine.close()
  }
  return { engine, run, glances, screens, refresh, dispose }
}
