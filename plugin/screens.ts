// Passes keys and clicks to the engine's screens, and does for them what only a host can.
import { spawn } from "node:child_process"
import { once } from "node:events"
import type { Renderer } from "@opentui/core"
import type { Theme } from "./canvas.ts"
import { modelOf, runOnScreen, type Screen, show } from "./commands.ts"
import type { Engine } from "./engine.ts"
import { overlay } from "./overlay.ts"
import type { Effect, Fork, Run, ScreenEvent } from "./wire.ts"

const PROGRESS_MS = 100
/** A running command reports each piece of its output, and a long tree takes a while to load. */
const REFRESH_MS = 250

export type Model = ReturnType<typeof modelOf>
export type Drafting = {
  session: string
  prompt: string
  model: Model
  signal: AbortSignal
  onText(text: string): void
}

/** What differs between the hosts' terminals. */
export type Terminal = Screen & {
  renderer: Renderer
  theme(): Theme
  session(): string | null
  goto(session: string, prefill: string | null): void
  hasModel(model: Model): Promise<boolean>
  fork(fork: Fork): Promise<string>
  draft(drafting: Drafting): Promise<string>
}

const messageOf = (error: unknown) => (error as Error | undefined)?.message ?? JSON.stringify(error)

export class Screens {
  private rows: Run[][] = []
  private removeOverlay?: () => void
  private line = ""
  private session: string | null = null
  /** Ends with the command that it belongs to, so that a late answer reaches no other. */
  private errand = new AbortController()
  private draft?: AbortController
  private drafted = ""
  private ticker?: ReturnType<typeof setTimeout>
  private refresher?: ReturnType<typeof setTimeout>

  constructor(
    private terminal: Terminal,
    private engine: Engine,
    private onChange: () => void,
  ) {}

  open(line: string) {
    this.errand.abort()
    this.errand = new AbortController()
    this.line = line
    this.session = this.terminal.session()
    const { width, height } = this.terminal.renderer
    void this.send({ kind: "open", line, width, height })
  }

  refresh() {
    if (!this.removeOverlay) return
    this.refresher ??= setTimeout(() => {
      this.refresher = undefined
      if (this.removeOverlay) void this.send({ kind: "refresh" })
    }, REFRESH_MS)
  }

  close() {
    this.removeOverlay?.()
    this.removeOverlay = undefined
    this.onChange()
  }

  private async send(event: ScreenEvent) {
    const { signal } = this.errand
    if (signal.aborted) return
    try {
      const call = { session: this.session, event, now: Date.now() }
      const { rows, effects, isBusy } = await this.engine.call("screen", call)
      if (signal.aborted) return
      if (rows) {
        this.rows = rows
        const { renderer, theme } = this.terminal
        this.removeOverlay ??= overlay(
          renderer,
          theme,
          () => this.rows,
          (event) => void this.send(event),
        )
        renderer.requestRender()
      }
      clearTimeout(this.ticker)
      if (isBusy && rows) this.ticker = setTimeout(() => this.reportProgress(), PROGRESS_MS)
      for (const effect of effects) this.perform(effect, signal)
    } catch (error) {
      this.close()
      show(this.terminal, this.line, { kind: "failed", text: `The screen is not available: ${messageOf(error)}` })
    }
  }

  private reportProgress() {
    void this.send({ kind: "progress", text: this.drafted })
    this.drafted = ""
  }

  private perform(effect: Effect, errand: AbortSignal) {
    const answer = (work: () => Promise<string>) =>
      work()
        .then(
          (text) => ({ text, failed: false }),
          (error) => ({ text: messageOf(error), failed: true }),
        )
        .then((outcome) => (errand.aborted ? undefined : this.send({ kind: "answer", ...outcome })))
    const { terminal } = this
    switch (effect.kind) {
      case "close":
        return this.close()
      case "goto":
        this.close()
        return terminal.goto(effect.session, effect.prefill)
      case "say":
        this.onChange()
        return show(terminal, this.line, { kind: effect.failed ? "failed" : "done", text: effect.text })
      case "resume":
        return runOnScreen(terminal, this.session, "resume")
      case "cancel":
        return this.draft?.abort()
      case "fork":
        return answer(async () => {
          if (effect.model && !(await terminal.hasModel(modelOf(effect.model))))
            throw new Error(`OpenCode lists no model named ${effect.model}`)
          return terminal.fork(effect)
        })
      case "draft": {
        this.draft = new AbortController()
        this.drafted = ""
        const signal = AbortSignal.any([this.draft.signal, errand])
        const onText = (text: string) => {
          this.drafted += text
        }
        return answer(() => terminal.draft({ ...effect, model: modelOf(effect.model), signal, onText }))
      }
      case "edit":
        return answer(() => lend(terminal.renderer, effect.program, effect.arguments))
      case "copy":
        return answer(async () =>
          terminal.renderer.copyToClipboardOSC52(effect.text) ? "" : Promise.reject("refused"),
        )
    }
  }
}

/** Lends the terminal to a program until it ends. */
async function lend(renderer: Renderer, program: string, words: string[]): Promise<string> {
  await renderer.suspend()
  try {
    const [code, signal] = await once(spawn(program, words, { stdio: "inherit" }), "exit")
    if (code !== 0) throw new Error(`the editor failed (${signal ?? code})`)
    return ""
  } finally {
    await renderer.resume()
    renderer.requestRender()
  }
}
