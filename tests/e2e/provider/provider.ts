import { anthropic } from "./anthropic.ts"
import { PromptCache } from "./cache.ts"
import { chat } from "./chat.ts"
import { gemini } from "./gemini.ts"
import { type Prompt, promptTokens, tokensIn } from "./prompt.ts"
import type { Answer, Model, Protocol, ProtocolName, Usage } from "./protocol.ts"
import { responses } from "./responses.ts"
import { commonViolations } from "./rules.ts"
import { Signatures } from "./signatures.ts"

export type Call = { tool: string; input: object }

/** One scripted answer. Without calls, it ends the turn. */
export type Step = {
  thinking?: string
  text?: string
  calls?: Call[]
  /** Reported in place of the prompt's real size. */
  reportedTokens?: number
  /** The stream stops after the event that holds `after`. It then fails, or stays open until the client gives up. */
  stops?: { after: string; fails?: boolean }
  /** The user aborts it while its tools run. OpenCode 2 then sends it back without its thinking. */
  aborted?: boolean
}

/** One request, and what became of it. */
export type Exchange = {
  purpose: "step" | "summary"
  session: string | null
  model: string
  body: unknown
  prompt: Prompt
  violations: string[]
  droppedThinking: number
  /** It fitted the limits that the host was told, but not the server's. */
  overflows: boolean
  /** Absent if the request was refused. */
  answer?: Answer
  usage?: Usage
}

const PROTOCOLS: Record<ProtocolName, Protocol> = { anthropic, chat, responses, gemini }

/** Says nothing of the session, so that whatever survives a compaction was kept by someone else. */
const SUMMARY: Step = { text: "## Objective\n- Carry on with the work." }
const FINAL_ANSWER: Step = { text: "Done." }

/** A strict model provider on loopback that plays a script. */
export class Provider {
  readonly exchanges: Exchange[] = []
  readonly #models: Model[]
  readonly #signatures = new Signatures()
  readonly #cache = new PromptCache()
  readonly #server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    fetch: (request) => this.#serve(request),
  })
  #script: Iterator<Step> = [].values()

  constructor(models: Model[]) {
    this.#models = models
  }

  get url(): string {
    return this.#server.url.origin
  }

  /**
   * Replaces the script; past its end, every request gets a final answer.
   * A step is drawn once its request is recorded, so a generator can look at that request first.
   */
  play(steps: Iterable<Step>): void {
    this.#script = steps[Symbol.iterator]()
  }

  stop(): Promise<void> {
    return this.#server.stop(true)
  }

  async #serve(request: Request): Promise<Response> {
    const [path, json] = [new URL(request.url).pathname, await request.text()]
    const body = request.method === "POST" ? JSON.parse(json) : {}
    const model = this.#models.find(({ id, protocol }) => PROTOCOLS[protocol].modelOf(path, body) === id)
    if (!model) return new Response("not found", { status: 404 })
    const protocol = PROTOCOLS[model.protocol]

    const { exchange, seen } = this.#examine(body, request.headers, protocol, model)
    this.exchanges.push(exchange)
    const [violation] = exchange.violations
    if (violation) return Response.json(protocol.errorBody(violation), { status: 400 })

    const { window = Infinity, bytes = Infinity, truncates } = model.server ?? {}
    exchange.overflows = promptTokens(seen) > window || json.length > bytes
    if (json.length > bytes) return Response.json(protocol.errorBody("request_too_large"), { status: 413 })
    if (exchange.overflows && !truncates) {
      return Response.json(protocol.errorBody(protocol.wording.overflow(promptTokens(seen), 0, window)), {
        status: 400,
      })
    }
    while (promptTokens(seen) > window && seen.blocks.length > 1) seen.blocks.shift()

    const step = exchange.purpose === "summary" ? SUMMARY : (this.#script.next().value ?? FINAL_ANSWER)
    exchange.answer = this.#answer(step, seen, protocol, model)
    exchange.usage = {
      prompt: step.reportedTokens ?? Math.min(promptTokens(seen), window),
      cached: this.#cache.admit(model.id, seen),
      output: tokensIn(JSON.stringify(step)),
    }
    const events = protocol.stream(exchange.answer, exchange.usage, model)
    return new Response(streamed(events, step, protocol), { headers: { "content-type": "text/event-stream" } })
  }

  /** `seen` is what the model gets to read: the prompt without the thinking that was dropped. */
  #examine(body: unknown, headers: Headers, protocol: Protocol, model: Model): { exchange: Exchange; seen: Prompt } {
    const reading = protocol.read(body, headers, model)
    const { prompt } = reading
    const violations = [...reading.violations, ...commonViolations(reading, protocol, model)]
    violations.push(...this.#signatures.violations(prompt, protocol, model))
    const unbound = this.#signatures.unbound(prompt, model)
    if (unbound.length > 0 && !reading.dropsUnboundThinking) {
      violations.push("Invalid `signature` in `thinking` block. The block is bound to a different conversation.")
    }
    return {
      exchange: {
        purpose: asksForSummary(prompt) ? "summary" : "step",
        session: headers.get("x-opencode-session-id"),
        model: model.id,
        body,
        prompt,
        violations,
        droppedThinking: unbound.length,
        overflows: false,
      },
      seen: { ...prompt, blocks: prompt.blocks.filter((block) => !unbound.includes(block)) },
    }
  }

  #answer({ thinking = "", text, calls = [], aborted }: Step, seen: Prompt, protocol: Protocol, model: Model): Answer {
    const id = (index: number) => `${protocol.callIdPrefix}${model.repeatsCallIds ? 0 : this.exchanges.length}_${index}`
    const answer: Answer = { text, calls: calls.map((call, index) => ({ ...call, id: id(index) })) }
    if (thinking || protocol.signs === "steps") {
      answer.thinking = {
        text: thinking,
        signature: this.#signatures.sign(thinking, aborted ? [] : answer.calls, seen, model),
      }
    }
    return answer
  }
}

function streamed(events: string[], { stops }: Step, protocol: Protocol): string | ReadableStream {
  const text = (events: string[]) => events.map((event) => `${event}\n\n`).join("")
  if (!stops) return text(events)
  const sent = events.slice(0, events.findIndex((event) => event.includes(stops.after)) + 1)
  if (stops.fails) return text([...sent, `event: error\ndata: ${JSON.stringify(protocol.errorBody("It broke off."))}`])
  return new ReadableStream({ start: (stream) => stream.enqueue(text(sent)) })
}

/** Both hosts end a compaction request with the template that the summary must follow. */
function asksForSummary({ blocks }: Prompt): boolean {
  const last = blocks.at(-1)
  return blocks.some((block) => block.message === last?.message && block.text.includes("<template>"))
}
