// One scripted session on the stand-in for OpenCode 2, with the real plugin and engine.
import { afterEach, expect, setSystemTime } from "bun:test"
import { type Chat, opencode2 } from "./hosts.ts"
import { checkpointOf, extend } from "./requests.ts"

const running: Agent[] = []
let sessions = 0

export function stopAgentsAfterEach() {
  afterEach(async () => {
    for (const agent of running.splice(0)) await agent.host.stop()
    setSystemTime()
  })
}

export class Agent {
  readonly chat: Chat = { id: `ses_${++sessions}`, rows: [] }
  /** The last request. */
  blocks: string[] = []
  serial = 0

  constructor(readonly host: Awaited<ReturnType<typeof opencode2>>) {}

  static start(settings?: object) {
    return Agent.on(opencode2(settings))
  }

  static async on(host: ReturnType<typeof opencode2>) {
    const agent = new Agent(await host)
    running.push(agent)
    return agent
  }

  /** Three turns of four reads each, which is too little for the planner. Turn N starts at message 6(N-1). */
  static async afterThreeTurns(settings?: object) {
    const agent = await Agent.start(settings)
    for (const prompt of ["Fix the parser.", "Now look at the logo.", "Back to the parser."])
      await agent.turn(prompt, 4)
    await agent.say("Go on.")
    return agent
  }

  get checkpoint() {
    return checkpointOf(this.blocks) ?? ""
  }

  shows(text: string) {
    return this.blocks.some((block) => block.includes(text))
  }

  async request() {
    this.blocks = await this.host.request(this.chat)
    expect(this.host.notices).toEqual([])
    return this.blocks
  }

  /** Adds a row, and makes the request that follows it. Tells whether that extends the last one. */
  async add(row: object) {
    const before = this.blocks
    this.chat.rows.push({ id: `msg_${++this.serial}`, time: this.serial, ...row })
    return extend(await this.request(), before)
  }

  say(text: string) {
    return this.add({ kind: "user", text })
  }

  /** The result of the read in message N holds `content N.` */
  read(lines = 200, call: object = {}) {
    const n = this.chat.rows.length
    const result = `content ${n}.\n${"some words here\n".repeat(lines)}`
    return this.add({
      kind: "step",
      text: `Reading ${n}.`,
      calls: [{ id: `c${n}`, path: `/p/file${n}.txt`, result, ...call }],
    })
  }

  answer(text = "Done.") {
    this.chat.rows.push({ id: `msg_${++this.serial}`, time: this.serial, kind: "step", calls: [], text })
  }

  async turn(prompt: string, reads: number, lines?: number) {
    await this.say(prompt)
    for (let n = 0; n < reads; n++) await this.read(lines)
    this.answer()
  }

  /** Works until the request is rewritten. */
  async untilRewrite() {
    for (let steps = 0; steps < 80; steps++) if (!(await this.read())) return
    throw new Error("no rewrite came")
  }

  /** Lets the cache expire, so that whatever is waiting goes with the next step. */
  pauseAndRead() {
    setSystemTime(Date.now() + 3_600_000)
    return this.read()
  }

  /** The reply, or the error's message after `refused: `. */
  tool(name: string, args: object): Promise<string> {
    const reply = this.host.tools[name].execute(args, { sessionID: this.chat.id })
    return reply.then(
      ({ content }) => content[0].text,
      (error) => `refused: ${error.message}`,
    )
  }

  context(action: string, target?: string, text?: string) {
    return this.tool("context", { action, target, text })
  }

  memory(action: string, data?: object) {
    return this.tool("memory", { action, data: JSON.stringify(data) })
  }

  /** Runs `/context …`, then makes a request. The reply, after `failed: ` or `confirm: ` if it is not done. */
  async run(line: string, confirmed = false) {
    const { kind, text } = await this.host.command(this.chat, line, confirmed)
    await this.request()
    return kind === "done" ? text : `${kind}: ${text}`
  }
}
