import { existsSync, rmSync } from "node:fs"
import { join } from "node:path"
import { SECATEUR_BINARY } from "./binaries.ts"
import { enginesOf, eventually, isRunning } from "./processes.ts"
import type { Sandbox } from "./sandbox.ts"
import type { HostServer } from "./server.ts"

type Status = { rewrites: { reason: string }[]; cacheHitRate: number }

/** Secateur's command line and its engine, in a sandbox. */
export class Secateur {
  readonly #sandbox: Sandbox
  readonly #server: HostServer

  constructor(sandbox: Sandbox, server: HostServer) {
    this.#sandbox = sandbox
    this.#server = server
  }

  install(): void {
    if (!existsSync(SECATEUR_BINARY)) throw new Error(`${SECATEUR_BINARY} is missing: run \`cargo build\``)
    this.#sandbox.run(SECATEUR_BINARY, "install")
  }

  status(session: string): Status {
    return this.json("status", "--session", session)
  }

  json(...words: string[]) {
    return JSON.parse(this.#sandbox.run(SECATEUR_BINARY, ...words, "--json"))
  }

  /** The process id of the one engine that the host runs. */
  engine(): number {
    const engines = enginesOf(this.#server.pid)
    const [engine] = engines
    if (!engine || engines.length > 1) throw new Error(`the host runs ${engines.length} engines instead of one`)
    return engine.pid
  }

  async killEngine(): Promise<void> {
    const pid = this.engine()
    process.kill(pid, "SIGKILL")
    await eventually(() => !isRunning(pid))
  }

  deleteInstalledEngine(): void {
    rmSync(join(this.#sandbox.environment.XDG_DATA_HOME, "secateur/bin/secateur"))
  }
}
