import { join } from "node:path"
import { eventually, isRunning } from "./processes.ts"
import type { Sandbox } from "./sandbox.ts"

/** A program that takes a whole terminal, in a tmux server of its own. */
export class Screen {
  readonly #sandbox: Sandbox
  readonly #pid: number

  constructor(sandbox: Sandbox, environment: Record<string, string>, program: string[]) {
    this.#sandbox = sandbox
    const variables = Object.entries({ ...environment, TERM: "xterm-256color" }).map((pair) => pair.join("="))
    const command = ["env", "-i", ...variables, ...program]
    this.#pid = Number(this.#tmux("new-session", "-d", "-P", "-F", "#{pane_pid}", "-x", "160", "-y", "50", ...command))
  }

  get text(): string {
    return this.#tmux("capture-pane", "-p")
  }

  /** With the escape sequences that colour it. */
  get styled(): string {
    return this.#tmux("capture-pane", "-p", "-e")
  }

  /** Waits until the screen shows `wanted`, or with `shown` false until it no longer does. */
  async until(wanted: string | RegExp, shown = true): Promise<string> {
    const holds = () => (typeof wanted === "string" ? this.text.includes(wanted) : wanted.test(this.text)) === shown
    if (!(await eventually(holds)))
      throw new Error(`the screen ${shown ? "lacks" : "still has"} ${wanted}:\n${this.text}`)
    return this.text
  }

  press(...keys: string[]): void {
    this.#tmux("send-keys", ...keys)
  }

  /** Clicks where `text` starts. No wide character may come before it on its line. */
  click(text: string): void {
    const lines = this.text.split("\n")
    const row = lines.findIndex((line) => line.includes(text))
    const at = `\x1b[<0;${(lines[row]?.indexOf(text) ?? 0) + 1};${row + 1}`
    this.press("-l", `${at}M${at}m`)
  }

  /** Types a line into the prompt and sends it. */
  async enter(line: string): Promise<void> {
    this.press("-l", line)
    await this.until(line.trimEnd().slice(-40))
    this.press("Enter")
  }

  async close(): Promise<void> {
    this.#tmux("kill-server")
    if (!(await eventually(() => !isRunning(this.#pid)))) process.kill(this.#pid, "SIGKILL")
  }

  #tmux(...words: string[]): string {
    return this.#sandbox.run("tmux", "-S", join(this.#sandbox.root, "tmux"), "-f", "/dev/null", "-u", ...words)
  }
}
