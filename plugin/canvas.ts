// A box that paints the engine's cells in the host's theme.
import { BoxRenderable, type CellBuffer, type Colour, type Renderer } from "@opentui/core"
import type { Ink, Run } from "./wire.ts"

export type Theme = Record<Ink | "background" | "selection", Colour>

const BOLD = 1
const INVERSE = 32

export function canvas(renderer: Renderer, theme: () => Theme, rows: () => Run[][], options: object): BoxRenderable {
  const renderAfter = (buffer: CellBuffer) => {
    const colours = theme()
    for (const [y, runs] of rows().slice(0, box.height).entries()) {
      for (const [x, text, ink, paper, bold] of runs) {
        const attributes = (bold ? BOLD : 0) | (paper === "inverted" ? INVERSE : 0)
        const background = { plain: undefined, selected: colours.selection, inverted: colours.background }[paper]
        buffer.drawText(text, box.x + x, box.y + y, colours[ink] ?? colours.text, background, attributes)
      }
    }
  }
  const box: BoxRenderable = new BoxRenderable(renderer, { ...options, renderAfter })
  return box
}
