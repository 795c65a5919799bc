// Every choice of a simulation comes from its seed, through these dice.

export type Dice = ReturnType<typeof makeDice>

/** SplitMix32. Effect's `Random` is for Effects, and most of the choices are made outside any fiber. */
export const makeDice = (seed: number) => {
  let state = Math.imul(seed, 0x85ebca6b)
  const next = () => {
    let bits = (state = (state + 0x9e3779b9) | 0)
    bits = Math.imul(bits ^ (bits >>> 16), 0x21f0aaad)
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97)
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32
  }
  /** A whole number. Both ends are included. */
  const between = (least: number, most: number) => least + Math.floor(next() * (most - least + 1))
  const chance = (probability: number) => next() < probability
  const pick = <A>(items: ReadonlyArray<A>): A => items[between(0, items.length - 1)]
  return {
    between,
    chance,
    pick,
    several: <A>(least: number, most: number, make: (index: number) => A): Array<A> =>
      Array.from({ length: between(least, most) }, (_, index) => make(index)),
    /** About half of the items, and at least one. A seed that leaves kinds out meets the others far more often. */
    some: <A>(items: ReadonlyArray<A>): Array<A> => {
      const kept = items.filter(() => chance(0.5))
      return kept.length > 0 ? kept : [pick(items)]
    }
  }
}
