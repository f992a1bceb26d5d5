import { join } from "node:path"

const FLAGS = [
  "--headless",
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--remote-debugging-port=0",
]

// biome-ignore lint/suspicious/noExplicitAny: the DevTools protocol's payloads differ by method.
type Payload = any

export interface Look {
  width: number
  scheme: "light" | "dark"
}

/** One tab of a headless Chromium, driven over the DevTools protocol. */
export class Browser {
  /** Since the last `open`: the addresses requested, and whatever reached the console. */
  requests: string[] = []
  complaints: string[] = []
  private waiting = new Map<number | string, (message: Payload) => void>()
  private nextId = 1
  private sessionId?: string

  private constructor(
    private chromium: Bun.Subprocess,
    private socket: WebSocket,
  ) {
    socket.onmessage = ({ data }) => this.receive(JSON.parse(data))
  }

  static async start(scratch: string): Promise<Browser> {
    const program = Bun.which("chromium")
    if (!program) throw new Error("chromium is not on PATH")
    const asRoot = process.getuid?.() === 0 ? ["--no-sandbox"] : []
    const command = [program, ...FLAGS, ...asRoot, `--user-data-dir=${join(scratch, "chromium")}`, "about:blank"]
    const chromium = Bun.spawn(command, { stdout: "ignore", stderr: "pipe" })
    const socket = new WebSocket(await debuggerAddress(chromium.stderr))
    await new Promise((resolve, reject) => Object.assign(socket, { onopen: resolve, onerror: reject }))

    const browser = new Browser(chromium, socket)
    const { targetId } = await browser.call("Target.createTarget", { url: "about:blank" })
    browser.sessionId = (await browser.call("Target.attachToTarget", { targetId, flatten: true })).sessionId
    for (const domain of ["Page", "Network", "Log", "Runtime"]) await browser.call(`${domain}.enable`)
    return browser
  }

  async open(url: string, { width, scheme }: Look) {
    this.requests = []
    this.complaints = []
    await this.call("Emulation.setDeviceMetricsOverride", { width, height: 900, deviceScaleFactor: 1, mobile: false })
    await this.call("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: scheme }] })
    const loaded = new Promise((resolve) => this.waiting.set("Page.loadEventFired", resolve))
    await this.call("Page.navigate", { url })
    await loaded
  }

  async evaluate(expression: string): Promise<Payload> {
    const { result, exceptionDetails } = await this.call("Runtime.evaluate", { expression, returnByValue: true })
    if (exceptionDetails) throw new Error(result.description)
    return result.value
  }

  call(method: string, params: object = {}): Promise<Payload> {
    const id = this.nextId++
    this.socket.send(JSON.stringify({ id, method, params, sessionId: this.sessionId }))
    return new Promise((resolve, reject) =>
      this.waiting.set(id, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result))),
    )
  }

  async stop() {
    this.socket.close()
    this.chromium.kill()
    await this.chromium.exited
  }

  private receive(message: Payload) {
    const { id, method, params } = message
    if (method === "Network.requestWillBeSent") this.requests.push(params.request.url)
    if (["Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown"].includes(method)) {
      this.complaints.push(JSON.stringify(params))
    }
    this.waiting.get(id ?? method)?.(message)
  }
}

async function debuggerAddress(stderr: ReadableStream<Uint8Array>): Promise<string> {
  let log = ""
  for await (const chunk of stderr.values({ preventCancel: true })) {
    log += Buffer.from(chunk)
    const address = log.match(/(ws:\/\/\S+)\n/)?.[1]
    if (address) return address
  }
  throw new Error(`Chromium did not start:\n${log}`)
}
