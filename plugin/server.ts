// One entry for both hosts: OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
import { server } from "./host1.ts"
import { setup } from "./host2.ts"

export default { id: "secateur", server, setup }
