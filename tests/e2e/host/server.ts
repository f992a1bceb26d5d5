import { closeSync, openSync, readFileSync } from "node:fs"
import { join } from "node:path"
import type { Subprocess } from "bun"
import type { Model } from "../provider/protocol.ts"
import type { Api, Host, Sessions } from "./host.ts"
import { eventually } from "./processes.ts"
import type { Sandbox } from "./sandbox.ts"
import { Screen } from "./screen.ts"

/** Runs `opencode serve` in a sandbox. */
export class HostServer {
  readonly sessions: Sessions
  readonly #host: Host
  readonly #sandbox: Sandbox
  readonly #providerUrl: string
  readonly #password = crypto.randomUUID()
  #process?: Subprocess
  #port = 0

  constructor(host: Host, sandbox: Sandbox, providerUrl: string, models: Model[]) {
    this.#host = host
    this.#sandbox = sandbox
    this.#providerUrl = providerUrl
    this.sessions = host.sessions(this.#api, sandbox.project)
    for (const [path, content] of Object.entries(host.configFiles(providerUrl, models))) {
      sandbox.writeConfigFile(path, JSON.stringify(content, null, 2))
    }
  }

  get pid(): number | undefined {
    return this.#process?.pid
  }

  /** Secateur's warnings, which OpenCode 1 logs and OpenCode 2 prints. */
  get warnings(): string[] {
    const { root, environment } = this.#sandbox
    const files = new Bun.Glob("opencode/log/*").scanSync({ cwd: environment.XDG_DATA_HOME, absolute: true })
    const lines = [join(root, "host.log"), ...files].flatMap((file) => readFileSync(file, "utf8").split("\n"))
    return lines.filter((line) => (this.#host.generation === 1 ? /level=WARN/ : /^secateur: /).test(line))
  }

  async start(): Promise<void> {
    this.#port = freePort()
    const logPath = join(this.#sandbox.root, "host.log")
    const log = openSync(logPath, "a")
    const earlierOutput = readFileSync(logPath).length
    const output = () => readFileSync(logPath).subarray(earlierOutput).toString()
    const child = Bun.spawn([this.#host.binary, "serve", "--hostname", "127.0.0.1", "--port", `${this.#port}`], {
      cwd: this.#sandbox.project,
      env: this.environment(),
      stdio: ["ignore", log, log],
    })
    closeSync(log)
    this.#process = child
    const listening = () => output().includes("listening on")
    await eventually(() => listening() || child.exitCode !== null)
    if (!listening()) throw new Error(`${this.#host.name} did not start:\n${output()}`)
  }

  async stop(): Promise<void> {
    const child = this.#process
    if (!child) return
    this.#process = undefined
    child.kill()
    if (!(await eventually(() => child.exitCode !== null || child.signalCode !== null))) child.kill("SIGKILL")
    await child.exited
  }

  async restart(): Promise<void> {
    await this.stop()
    await this.start()
  }

  screenCommand(session: string): string[] {
    return [this.#host.binary, ...this.#host.screenFlags, "--session", session]
  }

  /** Hands a session over to the terminal interface. The server stays stopped. */
  async onScreen(session: string, use: (screen: Screen) => Promise<void>): Promise<void> {
    await this.stop()
    const screen = new Screen(this.#sandbox, this.environment(), this.screenCommand(session))
    try {
      await use(screen)
    } finally {
      await screen.close()
    }
  }

  environment(): Record<string, string> {
    return {
      ...this.#sandbox.environment,
      ...this.#host.environment,
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_CLAUDE_CODE: "1",
      OPENCODE_PASSWORD: this.#password,
      OPENCODE_SERVER_PASSWORD: this.#password,
      // Should the host try to install a package after all, it gets a 404 at once.
      npm_config_registry: this.#providerUrl,
    }
  }

  readonly #api: Api = async (method, path, body) => {
    const response = await fetch(`http://127.0.0.1:${this.#port}${path}`, {
      method,
      body: body && JSON.stringify(body),
      headers: {
        authorization: `Basic ${btoa(`opencode:${this.#password}`)}`,
        "content-type": "application/json",
        "x-opencode-directory": this.#sandbox.project,
      },
    })
    const text = await response.text()
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`)
    return text ? JSON.parse(text) : undefined
  }
}

function freePort(): number {
  const listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } })
  const { port } = listener
  listener.stop(true)
  return port
}
