// The gauge and the sidebar card, which the engine draws whenever a session may have changed.
import type { BoxRenderable, MouseEvent } from "@opentui/core"
import { createEffect, onCleanup } from "solid-js"
import { canvas } from "./canvas.ts"
import type { Engine } from "./engine.ts"
import type { Terminal } from "./screens.ts"
import type { Glanced } from "./wire.ts"

/** Events come in bursts, and the server half stores a request just after it has gone out. */
const SETTLE_MS = 120
/** What the host itself shows on the prompt line, and what its sidebar adds to the card. */
const HOST_COLUMNS = 56
const SIDEBAR_MARGIN = 6
const NOTHING: Glanced = { gauge: [], gaugeWidth: 0, card: [], buttons: [], notices: [] }

export class Glances {
  private shown = NOTHING
  private session?: string
  private boxes: { gauge?: BoxRenderable; card?: BoxRenderable } = {}
  private timer?: ReturnType<typeof setTimeout>

  constructor(
    private terminal: Terminal,
    private engine: Engine,
    private run: (line: string) => void,
  ) {}

  gauge(session: () => string | undefined) {
    return this.mount("gauge", session, { width: 0, height: 1, flexShrink: 0 })
  }

  card(session: () => string | undefined) {
    let width = 0
    const box = this.mount("card", session, {
      width: "100%",
      height: 1,
      flexShrink: 0,
      onSizeChange: () => {
        if (width !== box.width) this.refresh()
        width = box.width
      },
      // On the release, or that would close the dialog that the click opens.
      onMouseUp: (event: MouseEvent) => {
        const [x, y] = [event.x - box.x, event.y - box.y]
        const button = this.shown.buttons.find(
          (button) => button.y === y && x >= button.x && x < button.x + button.width,
        )
        if (button) this.run(button.line)
      },
    })
    return box
  }

  refresh() {
    this.timer ??= setTimeout(() => {
      this.timer = undefined
      // The server half tells the user when the engine fails.
      this.fetch().catch(() => this.show(NOTHING))
    }, SETTLE_MS)
  }

  private mount(part: "gauge" | "card", session: () => string | undefined, options: object) {
    const { renderer, theme } = this.terminal
    const box = canvas(renderer, theme, () => this.shown[part], options)
    this.boxes[part] = box
    createEffect(() => {
      this.show(session() === this.session ? this.shown : NOTHING)
      this.session = session()
      this.refresh()
    })
    onCleanup(() => {
      if (this.boxes[part] === box) this.boxes[part] = undefined
      this.refresh()
    })
    return box
  }

  private async fetch() {
    const { session, boxes, terminal } = this
    if (!session || !(boxes.gauge || boxes.card)) return
    const cardWidth = boxes.card?.width ?? 0
    const gaugeWidth = Math.max(terminal.renderer.width - HOST_COLUMNS - (cardWidth && cardWidth + SIDEBAR_MARGIN), 12)
    const glanced = await this.engine.call("glance", { session, gaugeWidth, cardWidth, now: Date.now() })
    for (const { text } of glanced.notices) terminal.toast(text, "warning")
    if (session === this.session) this.show(glanced)
  }

  private show(glanced: Glanced) {
    this.shown = glanced
    const { gauge, card } = this.boxes
    if (gauge && !gauge.isDestroyed) gauge.width = glanced.gaugeWidth
    if (card && !card.isDestroyed) card.height = glanced.card.length
    this.terminal.renderer.requestRender()
  }
}
