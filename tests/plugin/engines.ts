// Gets at the engines that the plugin starts, to kill, stop or confine them.
import { afterEach } from "bun:test"
import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { SECATEUR_BINARY } from "../e2e/host/binaries.ts"
import { eventually, runningProcesses } from "../e2e/host/processes.ts"

export class Engines {
  constructor(private home: () => string) {
    afterEach(() => this.signalAll("SIGKILL"))
  }

  /** Has each engine from now on note its process id, and run `shell` first. */
  watch(shell = "") {
    process.env.SECATEUR_BIN = join(this.home(), "engine")
    const script = `#!/bin/sh\necho $$ >> '${this.list}'\n${shell}\nexec '${SECATEUR_BINARY}' "$@"\n`
    writeFileSync(process.env.SECATEUR_BIN, script, { mode: 0o700 })
  }

  /** Oldest first. */
  get started(): number[] {
    return existsSync(this.list) ? readFileSync(this.list, "utf8").split("\n").filter(Boolean).map(Number) : []
  }

  get running(): number[] {
    const started = this.started
    if (!started.length) return []
    return runningProcesses().flatMap(({ pid, parent }) => (parent === process.pid && started.includes(pid) ? pid : []))
  }

  signalAll(signal: NodeJS.Signals) {
    for (const pid of this.running) signalIfAlive(pid, signal)
  }

  allEnd(): Promise<boolean> {
    return eventually(() => this.running.length === 0)
  }

  private get list() {
    return join(this.home(), "engines")
  }
}

export function signalIfAlive(pid: number, signal: NodeJS.Signals) {
  try {
    process.kill(pid, signal)
  } catch (error) {
    if (error.code !== "ESRCH") throw error
  }
}
