// The TUI half, for both hosts: OpenCode 1 calls `tui`, and OpenCode 2 calls `setup`.
import { tui } from "./tui1.ts"
import { setup } from "./tui2.ts"

export default { id: "secateur", setup, tui }
