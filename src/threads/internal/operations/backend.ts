import type { Erased, Outcome } from "../../../graph/internal.ts"
import type { Metadata } from "../../Store.ts"
import type { TurnRequest } from "../turn/request.ts"
import type { Listener, Waiting } from "../turn/running.ts"

/** Whatever runs the turns. Thread ids have been checked. */
export interface Backend {
  /** Takes a turn and waits for its end. `signal` cancels it. */
  readonly run: (id: string, request: TurnRequest, waiting: Waiting) => Erased<Outcome>
  /** Starts a turn, and gives the cursor from before it once the request is stored. */
  readonly submit: (id: string, request: TurnRequest) => Erased<number>
  readonly follow: (id: string, listener?: Listener, after?: number) => Erased<Outcome>
  /** `onlyIf` is asked once the running turn is known. */
  readonly cancel: (id: string, onlyIf?: Erased<boolean>) => Erased<void>
  readonly fork: (id: string, checkpointId: number, ifMetadata?: Metadata, ifAt?: string) => Erased<void>
  readonly prune: (id: string, keep: number) => Erased<void>
  readonly delete: (id: string, ifMetadata?: Metadata) => Erased<void>
  readonly recover: (concurrency: number) => Erased<ReadonlyArray<string>>
}
