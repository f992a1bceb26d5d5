import { type Block, blocksOf, type Prompt } from "./prompt.ts"
import type { Answer, Model, Protocol } from "./protocol.ts"

type Signed = {
  text: string
  model: string
  /** The first call of its step. Arguments tell it from others where ids do not. */
  call?: { id: string; input: string }
  /** A hash of all that came before the block, thinking aside. */
  prefix: string
  /** The signature of the thinking block before it. */
  previous?: string
}

/** Signs thinking, and checks it when it comes back. */
export class Signatures {
  readonly #issued = new Map<string, Signed>()
  /** The signatures since the last switch of model. Thinking from before that may be gone. */
  #owed: string[] = []

  /** `prompt` is what the model read, so without the thinking that was dropped from it. */
  sign(text: string, [call]: Answer["calls"], prompt: Prompt, model: Model): string {
    const signature = btoa(crypto.randomUUID())
    this.#owed.push(signature)
    this.#issued.set(signature, {
      text,
      model: model.id,
      call: call && { id: call.id, input: JSON.stringify(call.input) },
      prefix: prefixHash(prompt, prompt.blocks.length),
      previous: blocksOf(prompt, "thinking").at(-1)?.signature,
    })
    return signature
  }

  *violations(prompt: Prompt, { signs }: Protocol, model: Model): Iterable<string> {
    if (this.#issued.get(this.#owed[0] ?? "")?.model !== model.id) this.#owed = []
    for (const { kind, message, text, signature } of prompt.blocks) {
      const signed = this.#issued.get(signature ?? "")
      if (signs === "thinking" && kind === "thinking" && signed?.text !== text) {
        yield `messages.${message}: Invalid \`signature\` in \`thinking\` block`
      }
      if (signs === "steps" && signature && signed?.model !== model.id) yield `Invalid thought signature in ${message}`
    }
    const steps = blocksOf(prompt, "call").filter((call, at, calls) => call.message !== calls[at - 1]?.message)
    const bare = steps.filter((call) => this.#lostThinking(call, prompt, signs, model))
    const latest = prompt.blocks.findLast((block) => block.kind === "call" || block.kind === "assistant")
    if (model.requiresReasoning) {
      for (const { message } of bare) yield `messages.${message}: the reasoning of a step must be passed back with it`
    } else if (signs && !model.bindsThinking && bare.some((call) => call.message === latest?.message)) {
      yield "`thinking` blocks in the latest assistant message cannot be modified"
    }
  }

  /** The thinking blocks that no longer follow what they were bound to. A leading run of them may be absent. */
  unbound(prompt: Prompt, model: Model): Block[] {
    if (!model.bindsThinking) return []
    const unbound: Block[] = []
    let surviving: string | undefined
    for (const [index, block] of prompt.blocks.entries()) {
      const signed = this.#issued.get(block.signature ?? "")
      if (!signed) continue
      const chained = surviving === undefined || surviving === signed.previous
      if (chained && signed.prefix === prefixHash(prompt, index)) surviving = block.signature
      else unbound.push(block)
    }
    return unbound
  }

  #lostThinking(call: Block, { blocks }: Prompt, signs: Protocol["signs"], model: Model): boolean {
    const isOwn = ({ model: signer, call: first }: Signed) =>
      signer === model.id && first?.input === call.text && (signs === "steps" || first.id === call.callId)
    const issued = [...this.#issued].filter(([signature, signed]) => isOwn(signed) && this.#owed.includes(signature))
    const step = blocks.filter((block) => block.message === call.message)
    const isThere = ([signature, { text }]: [string, Signed]) =>
      step.some((block) => (signs ? block.signature === signature : block.kind === "thinking" && block.text === text))
    return issued.length > 0 && !issued.some(isThere)
  }
}

function prefixHash({ system, tools, blocks }: Prompt, end: number): string {
  const before = blocks.slice(0, end).filter((block) => block.kind !== "thinking")
  return Bun.hash(JSON.stringify([system, tools, before])).toString()
}
