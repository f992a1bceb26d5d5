import type { Step } from "../provider/provider.ts"
import type { Session } from "./session.ts"
import { newestResult } from "./view.ts"

export type Recalled = { hits?: string; handle?: string; text?: string }

/** The steps of a model that searches for `query` and fetches the first hit. It notes its findings in `recalled`. */
export function* recallSteps(session: Session, query: string, recalled: Recalled): Iterable<Step> {
  yield { calls: [{ tool: "recall", input: { query } }] }
  recalled.hits = newestResult(session.latest)
  recalled.handle = recalled.hits.match(/^(parent:)?m\d+\.\d+/m)?.[0]
  if (!recalled.handle) return
  yield { calls: [{ tool: "recall", input: { handle: recalled.handle } }] }
  const page = newestResult(session.latest)
  recalled.text = page.slice(page.indexOf("\n") + 1)
}
