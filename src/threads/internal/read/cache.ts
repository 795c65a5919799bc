/**
 * The threads that this process has lately run or read, as a replay of their logs gives them. With it, the next turn
 * need not read the log again. It holds JSON, so values still go through the graph's migrations and Schemas.
 */
import type { Head } from "../../Store.ts"
import type { MetaData } from "../log/format.ts"
import { copyFrame } from "../log/frames.ts"
import type { Stored } from "../log/replay.ts"

/** A thread with fewer characters to load is quick to read. A kept one counts as this size, so that few are kept. */
const SHORT = 32_768

const sizeOf = ({ chain }: Stored): number => Math.max(chain.size, SHORT)

/** Says which log a copy was made from. */
export interface Stamp extends Pick<Head, "id" | "last" | "epoch"> {
  /** The latest turn's random name, which tells a thread from a deleted one that had the same id. */
  readonly turn: MetaData["turn"]
}

export const stampOf = ({ epoch, id, last }: Head, { turn }: MetaData): Stamp => ({ id, last, epoch, turn })

export const copyStored = (stored: Stored): Stored => ({
  ...stored,
  frame: copyFrame(stored.frame),
  chain: { ...stored.chain, blobs: new Map(stored.chain.blobs) }
})

export class ThreadCache {
  /** By thread, the least recently used first. */
  private readonly kept = new Map<string, { readonly stamp: Stamp; readonly stored: Stored }>()
  private readonly capacity: number
  private readonly keepsShort: boolean
  private size = 0

  /** `capacity` is in characters of the entries and blobs that a load would read. */
  constructor(capacity: number, keepsShort: boolean) {
    this.keepsShort = keepsShort
    this.capacity = capacity
  }

  /** A copy of the thread, unless a lease has been granted since. A prune deletes blobs and leaves the head as it was. */
  get(stamp: Stamp): Stored | undefined {
    const stored = this.find(stamp)
    if (stored === undefined) return undefined
    this.put(stamp, stored)
    return copyStored(stored)
  }

  /** Hands the thread to the turn that holds the stamp's lease, if no other lease came between. */
  take(stamp: Stamp): Stored | undefined {
    const stored = this.find({ ...stamp, epoch: stamp.epoch - 1 })
    this.remove(stamp.id)
    return stored
  }

  /** Nothing more may be written under the stamp's lease, and nobody may change `stored` any more. */
  put(stamp: Stamp, stored: Stored): void {
    this.remove(stamp.id)
    const size = sizeOf(stored)
    if (stamp.turn === undefined || size > this.capacity || (stored.chain.size < SHORT && !this.keepsShort)) return
    this.kept.set(stamp.id, { stamp, stored })
    this.size += size
    for (const id of this.kept.keys()) {
      if (this.size <= this.capacity) break
      this.remove(id)
    }
  }

  remove(id: string): void {
    const kept = this.kept.get(id)
    if (kept) this.size -= sizeOf(kept.stored)
    this.kept.delete(id)
  }

  private find({ epoch, id, last, turn }: Stamp): Stored | undefined {
    const { stamp, stored } = this.kept.get(id) ?? {}
    return stamp?.epoch === epoch && stamp.last === last && stamp.turn === turn ? stored : undefined
  }
}
