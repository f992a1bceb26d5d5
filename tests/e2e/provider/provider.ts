import { anthropic } from "./anthropic.ts"
import { PromptCache } from "./cache.ts"
import { chat } from "./chat.ts"
import { type Prompt, promptTokens, tokensIn } from "./prompt.ts"
import type { Answer, Model, Protocol, ProtocolName, Usage } from "./protocol.ts"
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
  /** Absent if the request was refused. */
  answer?: Answer
  usage?: Usage
}

const PROTOCOLS: Record<ProtocolName, Protocol> = { anthropic, chat }

/** Says nothing of the session, so that whatever survives a compaction was kept by someone else. */
const SUMMARY: Step = { text: "## Objective\n- Carry on with the work." }
const FINAL_ANSWER: Step = { text: "Done." }

/** A strict model provider on loopback that plays a script. */
export class Provider {
  readonly exchanges: Exchange[] = []
  readonly #models: Model[]
  readonly #signatures = new Signatures()
  readonly #cache = new PromptCache()
  readonly #server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: (request) => this.#serve(request) })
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
    const protocol = Object.values(PROTOCOLS).find(({ path }) => path === new URL(request.url).pathname)
    if (!protocol) return new Response("not found", { status: 404 })
    const body = (await request.json()) as { model: string }
    const model = this.#models.find(({ id }) => id === body.model)
    if (!model) return Response.json(protocol.errorBody(`unknown model: ${body.model}`), { status: 404 })

    const { exchange, seen } = this.#examine(body, request.headers, protocol, model)
    this.exchanges.push(exchange)
    const [violation] = exchange.violations
    if (violation) return Response.json(protocol.errorBody(violation), { status: 400 })

    const step = exchange.purpose === "summary" ? SUMMARY : (this.#script.next().value ?? FINAL_ANSWER)
    exchange.answer = this.#answer(step, seen, protocol, model)
    exchange.usage = {
      prompt: step.reportedTokens ?? promptTokens(seen),
      cached: this.#cache.admit(model.id, seen),
      output: tokensIn(JSON.stringify(step)),
    }
    const events = protocol.stream(exchange.answer, exchange.usage, model)
    return new Response(`${events.join("\n\n")}\n\n`, { headers: { "content-type": "text/event-stream" } })
  }

  /** `seen` is what the model gets to read: the prompt without the thinking that was dropped. */
  #examine(body: unknown, headers: Headers, protocol: Protocol, model: Model): { exchange: Exchange; seen: Prompt } {
    const reading = protocol.read(body, headers, model)
    const { prompt } = reading
    const violations = [...reading.violations, ...commonViolations(reading, protocol, model)]
    if (protocol.signsThinking) violations.push(...this.#signatures.violations(prompt, model))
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
      },
      seen: { ...prompt, blocks: prompt.blocks.filter((block) => !unbound.includes(block)) },
    }
  }

  #answer({ thinking, text, calls = [] }: Step, seen: Prompt, protocol: Protocol, model: Model): Answer {
    const id = (index: number) => `${protocol.callIdPrefix}${this.exchanges.length}_${index}`
    const answer: Answer = { text, calls: calls.map((call, index) => ({ ...call, id: id(index) })) }
    if (thinking) {
      const callIds = answer.calls.map((call) => call.id)
      answer.thinking = { text: thinking, signature: this.#signatures.sign(thinking, callIds, seen, model) }
    }
    return answer
  }
}

/** Both hosts end a compaction request with the template that the summary must follow. */
function asksForSummary({ blocks }: Prompt): boolean {
  const last = blocks.at(-1)
  return blocks.some((block) => block.message === last?.message && block.text.includes("<template>"))
}
