/**
 * Porter's stemmer for English (M. F. Porter, "An algorithm for suffix stripping", 1980), with the rules for "bli" and
 * "logi" that FTS5 has too. Stems are stored, so a change here needs a migration.
 */

/** The word with "v" for each vowel and "c" for each consonant. A "y" after a consonant is a vowel. */
const shapeOf = (word: string): string => {
  let shape = ""
  for (const letter of word) shape += "aeiou".includes(letter) || (letter === "y" && shape.endsWith("c")) ? "v" : "c"
  return shape
}

/** Roughly the number of syllables. */
const measure = (stem: string): number => shapeOf(stem).split("vc").length - 1

const hasVowel = (stem: string): boolean => shapeOf(stem).includes("v")

const endsShort = (stem: string): boolean => shapeOf(stem).endsWith("cvc") && !/[wxy]$/.test(stem)

type Step = (word: string) => string

/** Replaces the longest of the suffixes that the word has, if what comes before it has at least this measure. */
const replacing = (least: number, suffixes: Readonly<Record<string, string>>): Step => {
  const pattern = new RegExp(`(?:${Object.keys(suffixes).join("|")})$`)
  return (word) =>
    word.replace(pattern, (suffix, at) => (measure(word.slice(0, at)) < least ? suffix : suffixes[suffix]))
}

const plural: Step = (word) => word.replace(/(?<=ss|.i)es$|(?<!s)s$/, "")

const participle: Step = (word) => {
  if (word.endsWith("eed")) return measure(word.slice(0, -3)) > 0 ? word.slice(0, -1) : word
  const stem = word.replace(/(?:ed|ing)$/, "")
  if (stem === word || !hasVowel(stem)) return word
  if (/([^aeioulsz])\1$/.test(stem)) return stem.slice(0, -1)
  return /(?:at|bl|iz)$/.test(stem) || (measure(stem) === 1 && endsShort(stem)) ? `${stem}e` : stem
}

const finalY: Step = (word) => (word.endsWith("y") && hasVowel(word.slice(0, -1)) ? `${word.slice(0, -1)}i` : word)

const doubleSuffix = replacing(1, {
  ational: "ate",
  tional: "tion",
  enci: "ence",
  anci: "ance",
  izer: "ize",
  bli: "ble",
  alli: "al",
  entli: "ent",
  eli: "e",
  ousli: "ous",
  ization: "ize",
  ation: "ate",
  ator: "ate",
  alism: "al",
  iveness: "ive",
  fulness: "ful",
  ousness: "ous",
  aliti: "al",
  iviti: "ive",
  biliti: "ble",
  logi: "log"
})

const derivation = replacing(1, { icate: "ic", ative: "", alize: "al", iciti: "ic", ical: "ic", ful: "", ness: "" })

const LAST_SUFFIX = /(?:al|ance|ence|er|ic|able|ible|ant|ement|ment|ent|(?<=[st])ion|ou|ism|ate|iti|ous|ive|ize)$/

const lastSuffix: Step = (word) => {
  const stem = word.replace(LAST_SUFFIX, "")
  return measure(stem) > 1 ? stem : word
}

const finalE: Step = (word) => {
  const stem = word.replace(/e$/, "")
  return measure(stem) > (endsShort(stem) ? 1 : 0) ? stem : word
}

const doubleL: Step = (word) => (word.endsWith("ll") && measure(word) > 1 ? word.slice(0, -1) : word)

const STEPS = [plural, participle, finalY, doubleSuffix, derivation, lastSuffix, finalE, doubleL]

export const stem: Step = (word) => (/^[a-z]{3,}$/.test(word) ? STEPS.reduce((rest, step) => step(rest), word) : word)
