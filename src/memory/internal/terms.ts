/**
 * Turns a text into the terms that it is found by. It is done here and not by each database, so that all stores find the
 * same, whatever their locale. Terms are stored, so a change here needs a migration.
 */
import { stem } from "./stem.ts"

const LONGEST_WORD = 64

/** PostgreSQL keeps no more positions of a term. BM25 has long stopped growing by then. */
const HIGHEST_COUNT = 255

/** Scripts that put no space between words, or, as Korean does, none before a particle. */
const UNSPACED = String.raw`[[\p{L}\p{M}]&&[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]]`
const WORD = new RegExp(String.raw`(${UNSPACED}+)|[\p{L}\p{N}][[\p{L}\p{N}\p{M}]--${UNSPACED}]*`, "gv")
const MEANS_SOMETHING_ALONE = /[\p{sc=Han}\p{sc=Hang}]/u

/** Accents and vowel points, which people often leave out. In other scripts a mark is part of the letter. */
const OPTIONAL_MARKS = /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Hebrew}\p{sc=Arabic}])\p{M}+/gu

/** Such as a soft hyphen, or the tatweel that stretches an Arabic word. A zero-width space does part words. */
const INVISIBLE = /(?!\u200b)[\p{Default_Ignorable_Code_Point}\u0640]/gu

/** Normalising sorts each letter's marks, which takes seconds if there are thousands. No writing has 30. */
const PILE_OF_MARKS = /(\p{Grapheme_Extend}{30})\p{Grapheme_Extend}+/gu

/** Letters that people type in a plainer form, and that Unicode does not take apart. */
const PLAINER: Readonly<Record<string, string>> = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  ł: "l",
  đ: "d",
  ħ: "h",
  ı: "i",
  ς: "σ",
  ё: "е"
}
const HAS_PLAINER = new RegExp(`[${Object.keys(PLAINER).join("")}]`, "gu")

const fold = (text: string): string =>
  text
    .replace(INVISIBLE, "")
    .replace(PILE_OF_MARKS, "$1")
    .normalize("NFKD")
    .toLowerCase()
    .replace(OPTIONAL_MARKS, "")
    .normalize("NFC")
    .replace(HAS_PLAINER, (letter) => PLAINER[letter])

const shortened = (word: string): string =>
  word.length > LONGEST_WORD ? Array.from(word).slice(0, LONGEST_WORD).join("") : word

/** Overlapping pairs of characters find a word without knowing where it ends. */
const pairsOf = (run: string): ReadonlyArray<string> => {
  const letters = Array.from(run)
  if (letters.length === 1) return letters
  const pairs = letters.slice(1).map((letter, index) => letters[index] + letter)
  return pairs.concat(letters.filter((letter) => MEANS_SOMETHING_ALONE.test(letter)))
}

/** How often each term occurs. A term has only letters, digits and marks, so no database reads it as syntax. */
export const termsOf = (text: string): ReadonlyMap<string, number> => {
  const counts = new Map<string, number>()
  for (const [word, unspaced] of fold(text).matchAll(WORD)) {
    const terms = unspaced ? pairsOf(unspaced) : [stem(shortened(word))]
    for (const term of terms) counts.set(term, Math.min((counts.get(term) ?? 0) + 1, HIGHEST_COUNT))
  }
  return counts
}
