// Runs `secateur serve` and calls it. Every wait is bounded, and a dead engine is started again.
import { type ChildProcess, spawn } from "node:child_process"
import { existsSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { type Notify, warning } from "./notices.ts"
import { type Hello, type Methods, USUAL_WELCOME, VERSION, type Welcome } from "./wire.ts"

const TIMEOUT_MS = 10_000
/** A search may first have to index a long history. */
const TOOL_TIMEOUT_MS = 60_000
const FIRST_PAUSE_MS = 15_000
const LONGEST_PAUSE_MS = 600_000

/** The engine answered, and said no. */
export class Refusal extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message)
  }
}

/** The engine ended by itself, so a new one may well do better. */
export class Death extends Error {}

type Reply = { id: number | null; result?: unknown; error?: { code: number; message: string } }

/** `install` puts it beside the plugin. npm puts this platform's package inside ours, or next to it. */
function installedBinary(): string {
  const { platform, arch } = process
  const own = `opencode-secateur-${platform}-${arch}`
  const within = (folder: string) =>
    fileURLToPath(new URL(`${folder}/bin/secateur${platform === "win32" ? ".exe" : ""}`, import.meta.url))
  return [`./node_modules/${own}`, `../${own}`].map(within).find(existsSync) ?? within("..")
}

class Process {
  failure?: Error
  private child?: ChildProcess
  private waiting = new Map<number, (reply: Reply | Error) => void>()
  private calls = 0

  constructor() {
    const binary = process.env.SECATEUR_BIN || installedBinary()
    const cannotStart = (error: Error) => this.end(new Error(`the engine cannot start (${error.message})`))
    try {
      this.child = spawn(binary, ["serve"], { stdio: ["pipe", "pipe", "ignore"], windowsHide: true, env: process.env })
    } catch (error) {
      // Some causes are thrown, such as a file that is no program, and the others come as an event.
      cannotStart(error as Error)
      return
    }
    this.child.on("error", cannotStart)
    this.child.on("exit", (code, signal) => this.end(new Death(`the engine ended (${signal ?? code})`)))
    // Its exit follows, and says why.
    this.child.stdin?.on("error", () => {})
    let partial = ""
    this.child.stdout?.setEncoding("utf8").on("data", (chunk: string) => {
      const lines = chunk.split("\n")
      lines[0] = partial + lines[0]
      partial = lines.pop() ?? ""
      for (const line of lines) this.receive(line)
    })
  }

  call(method: string, params: unknown): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.failure) return reject(this.failure)
      const id = ++this.calls
      const line = `${JSON.stringify({ id, jsonrpc: "2.0", method, params })}\n`
      this.child?.stdin?.write(line)
      const timeout = method === "tool" || method === "command" ? TOOL_TIMEOUT_MS : TIMEOUT_MS
      const timer = setTimeout(() => this.end(new Error("the engine did not answer")), timeout)
      this.waiting.set(id, (reply) => {
        clearTimeout(timer)
        this.waiting.delete(id)
        if (reply instanceof Error) reject(reply)
        else if (reply.error) reject(new Refusal(reply.error.code, reply.error.message))
        else resolve(reply.result)
      })
    })
  }

  /** Lets the engine finish what it is saving, unless it hangs. */
  close() {
    if (this.failure) return
    const unloaded = new Error("the plugin was unloaded")
    this.failure = unloaded
    this.child?.stdin?.end()
    setTimeout(() => this.end(unloaded), TIMEOUT_MS).unref()
  }

  end(failure: Error) {
    this.failure ??= failure
    this.child?.kill("SIGKILL")
    for (const settle of [...this.waiting.values()]) settle(this.failure)
  }

  private receive(line: string) {
    try {
      const reply: Reply = JSON.parse(line)
      // Replies come in order, so one to a line that could not be read belongs to the oldest call.
      const settle = reply.id === null ? this.waiting.values().next().value : this.waiting.get(reply.id)
      settle?.(reply)
    } catch {
      this.end(new Error("the engine's reply is not JSON"))
    }
  }
}

export class Engine {
  /** What the settings make of the plugin. */
  readonly welcome: Promise<Welcome>
  private running?: { process: Process; ready: Promise<Welcome> }
  private failures = 0
  private pausedUntil = 0
  private isClosed = false
  /** What has happened since the last request that the engine served. */
  private outage = { hasDied: false, isReported: false }

  constructor(
    private hello: Omit<Hello, "version">,
    private notify: Notify,
  ) {
    this.running = this.start()
    this.welcome = bounded(this.running.ready).then((welcome) => welcome ?? USUAL_WELCOME)
  }

  async call<M extends keyof Methods>(method: M, params: Methods[M][0]): Promise<Methods[M][1]> {
    const process = await this.connect()
    const result = await process.call(method, params)
    if (method === "render") this.recover()
    return result as Methods[M][1]
  }

  get hasDied(): boolean {
    return this.running?.process.failure instanceof Death
  }

  /** Tells the user of a request that went out without the engine, once for each outage. */
  report(error: unknown) {
    if (this.outage.isReported || this.isClosed) return
    this.outage.isReported = true
    const cause = error instanceof Error ? error.message : String(error)
    this.notify(warning(`Not folding for now: ${cause}. Sessions go on with their last view. Try \`secateur doctor\`.`))
  }

  /** Calls a second engine, which ends with its answer, so that no request waits behind slow work. */
  async callAside<M extends keyof Methods>(method: M, params: Methods[M][0]): Promise<Methods[M][1]> {
    const process = new Process()
    try {
      await process.call("hello", { ...this.hello, version: VERSION })
      return (await process.call(method, params)) as Methods[M][1]
    } finally {
      process.close()
    }
  }

  close() {
    this.isClosed = true
    this.running?.process.close()
  }

  private recover() {
    const { hasDied, isReported } = this.outage
    if (hasDied && !isReported) this.notify(warning("The engine stopped and was restarted. Nothing is lost."))
    this.outage = { hasDied: false, isReported: false }
    this.failures = this.pausedUntil = 0
  }

  private async connect(): Promise<Process> {
    const failure = this.running?.process.failure
    if (failure && (this.isClosed || performance.now() < this.pausedUntil)) throw failure
    this.outage.hasDied ||= failure instanceof Death
    if (failure || !this.running) {
      // The first restart is immediate. After that, an engine that keeps failing must not slow every request.
      const pause = failure ? Math.min(FIRST_PAUSE_MS * 2 ** this.failures++, LONGEST_PAUSE_MS) : 0
      this.pausedUntil = performance.now() + pause
      this.running = this.start()
    }
    const { process, ready } = this.running
    await ready
    return process
  }

  private start() {
    const process = new Process()
    const ready = process.call("hello", { ...this.hello, version: VERSION }).then(
      (welcome) => {
        for (const notice of (welcome as Welcome).notices) this.notify(notice)
        return welcome as Welcome
      },
      (error) => {
        process.end(error)
        throw error
      },
    )
    return { process, ready }
  }
}

/** `promise`, or undefined if it fails or takes too long. */
export function bounded<T>(promise: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(undefined), TIMEOUT_MS / 2)
    void promise.then(resolve, () => resolve(undefined)).finally(() => clearTimeout(timer))
  })
}
