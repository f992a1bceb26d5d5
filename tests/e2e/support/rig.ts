import { afterAll, beforeAll, setDefaultTimeout } from "bun:test"
import { cpSync, lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import type { Host } from "../host/host.ts"
import { opencode1 } from "../host/opencode-1.ts"
import { opencode2 } from "../host/opencode-2.ts"
import { Sandbox } from "../host/sandbox.ts"
import { Secateur } from "../host/secateur.ts"
import { HostServer } from "../host/server.ts"
import type { Model } from "../provider/protocol.ts"
import { Provider } from "../provider/provider.ts"
import { MODELS } from "./models.ts"
import { Session } from "./session.ts"
import { Work } from "./work.ts"

export const HOSTS = [opencode1, opencode2]

/** `E2E_CONTROL=1` leaves Secateur out, to tell what the host does from what Secateur does. */
export const IS_CONTROL = Boolean(process.env.E2E_CONTROL)

/** A bound for a test that hangs, far above what a slow machine needs. */
const TIMEOUT_MS = 180_000

/** A real host with Secateur installed, and the scripted provider that it talks to. */
export class Rig {
  readonly host: Host
  readonly provider = new Provider(MODELS)
  readonly sandbox = new Sandbox()
  readonly server: HostServer
  readonly secateur: Secateur
  readonly work: Work

  constructor(host: Host) {
    this.host = host
    this.server = new HostServer(host, this.sandbox, this.provider.url, MODELS)
    this.secateur = new Secateur(this.sandbox, this.server)
    this.work = new Work(host.tools, this.sandbox)
  }

  async session(model: Model): Promise<Session> {
    return new Session(await this.server.sessions.create(), model, this.server.sessions, this.provider)
  }
}

/**
 * Runs a rig around the tests of the enclosing `describe`, and returns the way to reach it.
 * `E2E_DUMP=DIR` keeps every request, and the sandbox with its logs, in `DIR/<name>`.
 */
export function useRig(name: string, host: Host, prepare?: (sandbox: Sandbox) => void): () => Rig {
  let rig: Rig
  setDefaultTimeout(TIMEOUT_MS)
  beforeAll(async () => {
    rig = new Rig(host)
    if (!IS_CONTROL) rig.secateur.install()
    prepare?.(rig.sandbox)
    await rig.server.start()
  })
  afterAll(async () => {
    await rig.server.stop()
    await rig.provider.stop()
    if (process.env.E2E_DUMP) dump(rig, join(process.env.E2E_DUMP, `${name}-${host.name}`))
    rig.sandbox.remove()
  })
  return () => rig
}

function dump({ provider, sandbox }: Rig, directory: string): void {
  rmSync(directory, { recursive: true, force: true })
  mkdirSync(directory, { recursive: true })
  for (const [index, exchange] of provider.exchanges.entries()) {
    writeFileSync(join(directory, `${String(index).padStart(3, "0")}.json`), JSON.stringify(exchange, null, 2))
  }
  cpSync(sandbox.root, join(directory, "sandbox"), { recursive: true, filter: (path) => !lstatSync(path).isSocket() })
}
