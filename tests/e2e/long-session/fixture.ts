import type { Agent } from "../host/host.ts"
import type { Prompt } from "../provider/prompt.ts"
import type { Model } from "../provider/protocol.ts"
import type { Step } from "../provider/provider.ts"
import { IS_CONTROL, type Rig } from "../support/rig.ts"
import type { Session, Turn } from "../support/session.ts"
import { checkpointOf, shows } from "../support/view.ts"
import { IMAGE, type SourceFile } from "../support/work.ts"

export const USER_WORDS = [
  "Audit every module under src, and never touch the vendored copies.",
  "The screenshot shows the failing page. Keep all public names as they are.",
  "Finish the audit, and use British spelling in the notes.",
] as const
export const NESTED_RULE = "In this package, every amount is counted in whole cents."
export const OPEN_TODO = "Report the unsigned audits to the release manager"

/** No fold falls in a turn's first five steps, where Claude's tail may lose the closed turn's thinking. */
const STEPS = [24, 35, 13]
/** In a control run no rewrite comes, and waiting for one would only fill the window. */
const MAX_STEPS_TO_A_REWRITE = IS_CONTROL ? 2 : 60

/** A session that starts with three long turns. The tests then carry it on, one after another. */
export class LongSession {
  /** What the three opening turns sent. */
  readonly opening: Prompt[] = []
  readonly rig: Rig
  readonly model: Model
  readonly session: Session
  /** Files that the opening turns read and that no test has asked for yet. */
  #unclaimed: SourceFile[] = []

  private constructor(rig: Rig, model: Model, session: Session) {
    this.rig = rig
    this.model = model
    this.session = session
  }

  static async open(rig: Rig, model: Model): Promise<LongSession> {
    const long = new LongSession(rig, model, await rig.session(model))
    await long.#runOpeningTurns()
    return long
  }

  /**
   * Works until a request is rewritten. No other rewrite is due soon after,
   * so the next few requests must extend the last one of this turn.
   */
  workUntilRewrite(text = "Carry on with the audit.", agent: Agent = "build"): Promise<Turn> {
    return this.session.prompt(text, this.#readsUntilRewrite(), { agent })
  }

  /** The files that were read and whose content is not in `prompt`. */
  foldedIn(prompt: Prompt): SourceFile[] {
    return this.rig.work.files.filter((file) => !shows(prompt, file))
  }

  /** A folded result of the opening turns, as the model first got it. Each call gives another. */
  claimFoldedResult(): { marker: string; text: string } {
    const file = this.#unclaimed.find((file) => !shows(this.session.latest, file)) ?? this.#unclaimed[0]
    const result = this.opening.flatMap(({ blocks }) => blocks).find((block) => file && block.text.includes(file.line))
    if (!file || !result) throw new Error("the opening turns have no result left to recall")
    this.#unclaimed = this.#unclaimed.filter((other) => other !== file)
    return { marker: file.marker, text: result.text }
  }

  async #runOpeningTurns(): Promise<void> {
    const { work, sandbox, host } = this.rig
    sandbox.writeProjectFile("billing/AGENTS.md", `${NESTED_RULE}\n`)
    const instructions: Step[] = [
      { calls: [host.tools.todos([{ content: OPEN_TODO, status: "pending", priority: "high" }])] },
      work.read(work.file({ directory: "billing" })),
    ]
    const [first, second, third] = USER_WORDS
    const turns = [
      await this.session.prompt(first, [...instructions, ...work.mixed(STEPS[0])]),
      await this.session.prompt(second, work.mixed(STEPS[1]), { imageUrl: `data:image/png;base64,${IMAGE}` }),
      await this.session.prompt(third, work.mixed(STEPS[2])),
    ]
    this.opening.push(...turns.flatMap((turn) => turn.prompts))
    // The first file's result may carry the nested rule, which is not part of what gets folded.
    this.#unclaimed = work.files.slice(1)
  }

  *#readsUntilRewrite(): Iterable<Step> {
    for (let step = 0; step < MAX_STEPS_TO_A_REWRITE; step++) {
      const before = this.session.latest
      yield this.rig.work.read()
      if (checkpointOf(before) !== checkpointOf(this.session.latest)) return
    }
  }
}
