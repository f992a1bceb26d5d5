import { type Block, blocksOf, type Prompt } from "./prompt.ts"
import type { Model } from "./protocol.ts"

type Signed = {
  text: string
  model: string
  callIds: string[]
  /** A hash of all that came before the block, thinking aside. */
  prefix: string
  /** The signature of the thinking block before it. */
  previous?: string
}

/** Signs thinking, and checks it when it comes back. */
export class Signatures {
  readonly #issued = new Map<string, Signed>()

  /** `prompt` is what the model read, so without the thinking that was dropped from it. */
  sign(text: string, callIds: string[], prompt: Prompt, model: Model): string {
    const signature = btoa(crypto.randomUUID())
    this.#issued.set(signature, {
      text,
      model: model.id,
      callIds,
      prefix: prefixHash(prompt, prompt.blocks.length),
      previous: blocksOf(prompt, "thinking").at(-1)?.signature,
    })
    return signature
  }

  *violations(prompt: Prompt, model: Model): Iterable<string> {
    for (const { message, text, signature = "" } of blocksOf(prompt, "thinking")) {
      if (this.#issued.get(signature)?.text !== text) {
        yield `messages.${message}: Invalid \`signature\` in \`thinking\` block`
      }
    }
    if (!model.bindsThinking && this.#lostLatestThinking(prompt, model)) {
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

  #lostLatestThinking({ blocks }: Prompt, model: Model): boolean {
    const latest = blocks.findLast((block) => block.kind === "call" || block.kind === "assistant")
    const issued = [...this.#issued].find(
      ([, signed]) => signed.model === model.id && signed.callIds.includes(latest?.callId ?? ""),
    )
    if (!issued) return false
    return !blocks.some((block) => block.message === latest?.message && block.signature === issued[0])
  }
}

function prefixHash({ system, tools, blocks }: Prompt, end: number): string {
  const before = blocks.slice(0, end).filter((block) => block.kind !== "thinking")
  return Bun.hash(JSON.stringify([system, tools, before])).toString()
}
