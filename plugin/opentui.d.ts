// The little that the plugin uses of a module which both hosts supply at run time.
declare module "@opentui/core" {
  export type Renderer = { width: number; height: number }
  export class BoxRenderable {
    constructor(renderer: Renderer, options: object)
    isDestroyed: boolean
    add(child: unknown): void
    focus(): void
  }
  export class ScrollBoxRenderable extends BoxRenderable {}
  export class TextRenderable extends BoxRenderable {}
}
