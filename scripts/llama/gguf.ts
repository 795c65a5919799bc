/** Writes GGUF version 3, llama.cpp's model format: a header of typed metadata and tensor shapes, then the tensors. */
import { closeSync, openSync, writeFileSync } from "node:fs"

const ALIGNMENT = 32
const TENSOR_TYPES = { F32: { id: 0, bytes: 4 }, BF16: { id: 30, bytes: 2 } }

/** A metadata value: the format's number for its type, and its bytes. */
export type Value = readonly [type: number, bytes: Uint8Array]

export interface Tensor {
  readonly name: string
  /** The length of a row comes first, which is the reverse of PyTorch's order. */
  readonly shape: ReadonlyArray<number>
  readonly type: keyof typeof TENSOR_TYPES
  /** Called when the tensor is written, so that only one is in memory at a time. */
  readonly read: () => Uint8Array
}

const u32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer)
const u64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer)
const text = (value: string) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)])
const padding = (length: number) => (ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT

export const uint32 = (value: number): Value => [4, u32(value)]
export const int32 = (value: number): Value => [5, Buffer.from(Int32Array.of(value).buffer)]
export const float32 = (value: number): Value => [6, Buffer.from(Float32Array.of(value).buffer)]
export const boolean = (value: boolean): Value => [7, Buffer.of(value ? 1 : 0)]
export const string = (value: string): Value => [8, text(value)]
export const array = (items: ReadonlyArray<Value>): Value => [
  9,
  Buffer.concat([u32(items[0][0]), u64(items.length), ...items.map(([, bytes]) => bytes)])
]

export const write = (
  file: string,
  metadata: Readonly<Record<string, Value>>,
  tensors: ReadonlyArray<Tensor>
): void => {
  const entries = Object.entries(metadata)
  let offset = 0
  const header = Buffer.concat([
    Buffer.from("GGUF"),
    u32(3),
    u64(tensors.length),
    u64(entries.length),
    ...entries.flatMap(([key, [type, bytes]]) => [text(key), u32(type), bytes]),
    ...tensors.flatMap(({ name, shape, type }) => {
      const info = [text(name), u32(shape.length), ...shape.map(u64), u32(TENSOR_TYPES[type].id), u64(offset)]
      const size = shape.reduce((product, length) => product * length, TENSOR_TYPES[type].bytes)
      offset += size + padding(size)
      return info
    })
  ])
  const descriptor = openSync(file, "w")
  const append = (bytes: Uint8Array) => {
    writeFileSync(descriptor, bytes)
    writeFileSync(descriptor, Buffer.alloc(padding(bytes.length)))
  }
  try {
    append(header)
    for (const tensor of tensors) append(tensor.read())
  } finally {
    closeSync(descriptor)
  }
}
