/**
 * The long threads that this process has lately run or read, as a replay of their logs gives them. With it, the next turn
 * need not read the log again. It holds JSON, so values still go through the graph's migrations and Schemas.
 */
import type { Head } from "../../Store.ts"
import type { MetaData } from "../log/format.ts"
import { copyFrame } from "../log/frames.ts"
import type { Stored } from "../log/replay.ts"

/** A thread with fewer characters to load is quick to read, and many such threads would only crowd the heap. */
const SHORTEST = 32_768

/** Says which log a copy was made from. */
export interface Stamp extends Pick<Head, "id" | "last" | "epoch"> {
  /** The latest turn's random name, which tells a thread from a deleted one that had the same id. */
  readonly turn: MetaData["turn"]
}

/** A turn changes its copy in place, so what is kept is never handed out. */
const copyStored = (stored: Stored): Stored => ({
  ...stored,
  frame: copyFrame(stored.frame),
  chain: { ...stored.chain, blobs: new Map(stored.chain.blobs) }
})

export class ThreadCache {
  /** By thread, the least recently used first. */
  private readonly kept = new Map<string, { readonly stamp: Stamp; readonly stored: Stored }>()
  private readonly capacity: number
  private size = 0

  /** `capacity` is in characters of the entries and blobs that a load would read. */
  constructor(capacity: number) {
    this.capacity = capacity
  }

  /**
   * The thread, unless its log may have changed. `holdsLease` says that the stamp's epoch is the caller's own turn. Any
   * other lease may have been a prune, which deletes blobs and leaves the head as it was.
   */
  get(stamp: Stamp, holdsLease: boolean): Stored | undefined {
    const found = this.kept.get(stamp.id)
    if (found === undefined) return undefined
    const { epoch, last, turn } = found.stamp
    if (turn !== stamp.turn || last !== stamp.last || epoch + (holdsLease ? 1 : 0) !== stamp.epoch) return undefined
    this.kept.delete(stamp.id)
    this.kept.set(stamp.id, { stamp, stored: found.stored })
    return copyStored(found.stored)
  }

  /** The stamp's lease must be released, or else be a turn's. */
  put(stamp: Stamp, stored: Stored): void {
    this.remove(stamp.id)
    const { size } = stored.chain
    if (stamp.turn === undefined || size < SHORTEST || size > this.capacity) return
    this.kept.set(stamp.id, { stamp, stored: copyStored(stored) })
    this.size += size
    for (const id of this.kept.keys()) {
      if (this.size <= this.capacity) break
      this.remove(id)
    }
  }

  remove(id: string): void {
    this.size -= this.kept.get(id)?.stored.chain.size ?? 0
    this.kept.delete(id)
  }
}
