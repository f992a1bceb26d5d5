import { expect } from "bun:test"
import type { Sessions, StoredMessage, UserPrompt } from "../host/host.ts"
import { eventually } from "../host/processes.ts"
import type { Prompt } from "../provider/prompt.ts"
import type { Model } from "../provider/protocol.ts"
import type { Exchange, Provider, Step } from "../provider/provider.ts"

export type Turn = {
  /** Every request that the provider got, those of subagents and for summaries too. */
  exchanges: Exchange[]
  /** What this session sent for each of its steps. */
  prompts: Prompt[]
  first: Prompt
  last: Prompt
}

const STREAM_MS = 300

type PromptOptions = Partial<Omit<UserPrompt, "text">>

/** A session in a host. Whatever it does fails the test if the provider refuses a request. */
export class Session {
  readonly id: string
  readonly #model: Model
  readonly #sessions: Sessions
  readonly #provider: Provider

  constructor(id: string, model: Model, sessions: Sessions, provider: Provider) {
    this.id = id
    this.#model = model
    this.#sessions = sessions
    this.#provider = provider
  }

  /** The request that the provider got last. Inside a script, that is the one being answered. */
  get latest(): Prompt {
    const exchange = this.#provider.exchanges.at(-1)
    if (!exchange) throw new Error("the provider has had no request")
    return exchange.prompt
  }

  /** Runs a turn, in which the model plays `steps` and then gives a final answer. */
  async prompt(text: string, steps: Iterable<Step> = [], options: PromptOptions = {}): Promise<Turn> {
    const exchanges = await this.attempt(text, steps, options)
    const own = exchanges.filter(({ purpose, session }) => purpose === "step" && session === this.id)
    const [first, last] = [own[0], own.at(-1)]
    if (!first || last?.answer?.calls.length !== 0) {
      const errors = (await this.#sessions.messages(this.id)).flatMap((message) => message.error ?? [])
      throw new Error(`the turn stopped after ${own.length} steps without a final answer: ${JSON.stringify(errors)}`)
    }
    return { exchanges, prompts: own.map(({ prompt }) => prompt), first: first.prompt, last: last.prompt }
  }

  /** Runs a turn that may end without an answer. */
  attempt(text: string, steps: Iterable<Step> = [], options: PromptOptions = {}): Promise<Exchange[]> {
    this.#provider.play(steps)
    return this.#record(() => this.#sessions.prompt(this.id, { text, agent: "build", model: this.#model, ...options }))
  }

  /** Runs a turn whose last step never ends, and aborts it once `isStuck`. */
  async abort(text: string, steps: Step[], isStuck: () => boolean, options: PromptOptions = {}): Promise<Exchange[]> {
    const turn = this.attempt(text, steps, options)
    await Promise.race([turn, eventually(isStuck)])
    // Neither host stores a step while it streams, so nothing shows when it has read what was sent.
    await Bun.sleep(STREAM_MS)
    await this.#sessions.abort(this.id)
    return turn
  }

  compact(): Promise<Exchange[]> {
    return this.#record(() => this.#sessions.compact(this.id, this.#model))
  }

  async forkBeforeLastTurn(): Promise<Session> {
    const id = await this.#sessions.fork(this.id, await this.#lastUserMessage())
    return new Session(id, this.#model, this.#sessions, this.#provider)
  }

  async undoLastTurn(): Promise<void> {
    await this.#sessions.undo(this.id, await this.#lastUserMessage())
  }

  async hostCompactions(): Promise<number> {
    return (await this.#stored("compaction")).length
  }

  async #lastUserMessage(): Promise<string> {
    const message = (await this.#stored("user")).at(-1)
    if (!message) throw new Error("the session has no user message")
    return message.id
  }

  async #stored(kind: StoredMessage["kind"]): Promise<StoredMessage[]> {
    return (await this.#sessions.messages(this.id)).filter((message) => message.kind === kind)
  }

  async #record(action: () => Promise<void>): Promise<Exchange[]> {
    const start = this.#provider.exchanges.length
    await action()
    const exchanges = this.#provider.exchanges.slice(start)
    const refusals = exchanges.flatMap(({ violations }, index) =>
      violations.map((violation) => `request ${start + index}: ${violation}`),
    )
    expect(refusals).toEqual([])
    return exchanges
  }
}
