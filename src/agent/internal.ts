/**
 * All that other folders may use of `agent` beyond its public modules. It is not published.
 */
export { annotationsOf } from "./internal/annotations.ts"
export { rejectionOf } from "./internal/approval.ts"
export { type FromClient, withFromClient } from "./internal/client.ts"
export { contentBefore, contentOf } from "./internal/clientWorkarounds/parts.ts"
export { place } from "./internal/history.ts"
export { intercept } from "./internal/intercept.ts"
export { type Obstacle, obstacleOf } from "./internal/obstacles.ts"
export { callsOf, isBlank } from "./internal/rounds.ts"
export { reasoningDetailsOf } from "./internal/signedReasoning.ts"
export { isToolName } from "./internal/toolNames.ts"
